"""A Discord bot. A direct message is private, and those who mention it in a channel share a scene.

pip install discord.py
DISCORD_TOKEN=... python examples/discord_bot.py
"""

import asyncio
import os

import discord

from kaiverse import KaiverseError, Message, Universe

MAX_MESSAGE_CHARS = 2_000


class Bot(discord.Client):
    def __init__(self, universe: Universe, residents: list[str]) -> None:
        # Mentions and direct messages come with their text, so no privileged intent is needed.
        super().__init__(intents=discord.Intents.default(), allowed_mentions=discord.AllowedMentions.none())
        self.universe, self.residents = universe, residents

    async def setup_hook(self) -> None:
        for name in self.residents:
            self.universe[name].on_message(
                lambda it: asyncio.run_coroutine_threadsafe(self.deliver(it), self.loop).result()
            )
        self.universe.start()  # Only now, so that what fell due while the bot was away is heard too.

    async def deliver(self, message: Message) -> None:
        """Send a reminder or a task's result to the channel in which it was asked for."""
        if message.user and message.user.startswith("discord:"):
            _, author, channel = message.user.split(":")
            only_them = discord.AllowedMentions(everyone=False, roles=False, users=[discord.Object(author)])
            text = f"<@{author}> {message.text}"[:MAX_MESSAGE_CHARS]
            await self.get_partial_messageable(int(channel)).send(text, allowed_mentions=only_them)

    async def on_message(self, message: discord.Message) -> None:
        if message.author.bot or not self.user or (message.guild and self.user not in message.mentions):
            return
        text = message.content.replace(self.user.mention, "").strip() or "hello"
        async with message.channel.typing():
            try:
                answer = await asyncio.to_thread(self.answer, message, text)
            except KaiverseError as error:
                answer = str(error)
        for start in range(0, len(answer), MAX_MESSAGE_CHARS):
            await message.reply(answer[start : start + MAX_MESSAGE_CHARS])

    def answer(self, message: discord.Message, text: str) -> str:
        user = f"discord:{message.author.id}:{message.channel.id}"  # The channel says where reminders go.
        if not message.guild:
            return self.universe[self.residents[0]].ask(text, user).text
        scene = self.universe.scene(self.residents, name=f"discord:{message.channel.id}")
        lines = scene.say(text, user, name=message.author.display_name)
        return "\n".join(f"**{line.speaker}:** {line.text}" for line in lines)


if __name__ == "__main__":
    with Universe("home") as universe:
        Bot(universe, ["Leo", "Gemini"]).run(os.environ["DISCORD_TOKEN"])
