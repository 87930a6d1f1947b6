"""A client's chat is a thread, whatever the client does to its history. The client is OpenAI's own."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

import openai
import pytest
from fastapi.testclient import TestClient

from kaiverse import tool
from kaiverse.server import create_app
from kaiverse.storage.chats import UNFINISHED
from kaiverse.testing import ScriptedModel, call

NOT_AGAIN = "have not done it again"
both_ways = pytest.mark.parametrize("chat_id", ["c1", None])
both_minds = pytest.mark.parametrize("with_model", [True, False])


@pytest.fixture
def serve(open_universe):
    """Serves in this process. Starting and stopping a real server would take most of each test's time."""
    with ExitStack() as clients:

        def start(**settings):
            clients.close()
            universe = open_universe(**settings)
            return universe, clients.enter_context(TestClient(create_app(universe)))

        yield start


class Shop:
    """Its model refunds each order that the message names, every time, and never says the same twice."""

    def __init__(self, serve, with_model=True, **options):
        self.refunds, self._serve, numbers = [], serve, count()

        @tool(**options)
        def refund_order(order: int) -> str:
            """Refund an order."""
            self.refunds.append(order)
            return f"Refunded {order}."

        def answer(messages):
            # The notes come before the message, and may quote older ones.
            orders = re.findall(r"refund order (\d+)", messages[-1].text.rpartition("\n\n")[2])
            if messages[-1].type == "human" and orders:
                return [call("refund_order", order=int(it)) for it in orders]
            if fact := re.search(r"remember that (.*)$", messages[-1].text.rpartition("\n\n")[2]):
                return call("remember", text=fact[1])
            return f"Reply {next(numbers)}."

        self.model = ScriptedModel(answer) if with_model else None
        self._settings = {"tools": [refund_order], "model": self.model, "trust_tools": True}
        self.restart()

    def restart(self):
        universe, http = self._serve(**self._settings)
        self.leo = universe["Leo"]
        self.client = openai.OpenAI(
            base_url="http://localhost/v1", api_key="any", max_retries=0, http_client=http
        )

    def ask(self, lines, user="ann", chat_id=None, stream=False):
        answer = self.client.chat.completions.create(
            model="Leo",
            messages=[{"role": role, "content": text} for role, text in lines],
            user=user,
            stream=stream,
            extra_headers={"X-OpenWebUI-Chat-Id": chat_id} if chat_id else {},
        )
        if stream:
            return "".join(chunk.choices[0].delta.content or "" for chunk in answer)
        return answer.choices[0].message.content

    def threads(self, user="ann"):
        """Each thread's turns, the oldest thread first."""
        listing = "SELECT thread FROM turns WHERE owner = ? GROUP BY thread ORDER BY max(turn)"
        return [self.leo.transcript(user, it) for (it,) in self.leo._core.store.db.run(listing, [user])]

    def remembered(self, user="ann"):
        cells = self.leo._core.store.db.run("SELECT region, text FROM cells WHERE owner = ?", [user])
        return repr([cells, self.leo.profile(user).facts, self.threads(user)])


class Chat:
    def __init__(self, shop, *messages, **options):
        self.shop, self.options, self.lines = shop, options, []
        for message in messages:
            self.send(message)

    def send(self, message=None, start=0):
        self.lines += [("user", message)] if message else []
        self.lines.append(("assistant", self.shop.ask(self.lines[start:], **self.options)))
        return self.lines[-1][1]

    def regenerate(self, at=-2, start=0):
        *self.lines, (_, message) = self.lines[: at % len(self.lines) + 1]
        return self.send(message, start)


@both_ways
@both_minds
@pytest.mark.parametrize("stream", [False, True])
def test_a_refund_runs_once_however_it_is_sent_again(serve, chat_id, with_model, stream):
    shop = Shop(serve, with_model)
    chat = Chat(shop, "hello", "refund order 5", chat_id=chat_id, stream=stream)
    first = chat.lines[-1][1]
    assert chat.regenerate().startswith(first)
    shop.restart()
    for start in (1, 2):
        assert NOT_AGAIN in shop.ask(chat.lines[start:-1], **chat.options)
    title = ("system", "Give this chat a title.")
    for lines in ([title, *chat.lines[:-1]], [*chat.lines[:-1], title], [title, chat.lines[2]]):
        shop.ask(lines, **chat.options)
    chat.send("what is 2 + 2?")
    assert NOT_AGAIN in chat.regenerate(2)
    assert shop.refunds == [5]
    chat.send("refund order 5")
    assert shop.refunds == [5, 5]
    assert [[it.message for it in turns] for turns in shop.threads()] == [["hello", *["refund order 5"] * 2]]


@both_ways
def test_a_new_reply_replaces_the_old_but_a_title_does_not(serve, chat_id):
    shop = Shop(serve)
    chat = Chat(shop, "hello", chat_id=chat_id)
    first = chat.regenerate()
    old, new = chat.send("tell me of eggs"), chat.regenerate()
    for lines in (chat.lines[:1], chat.lines[:3]):
        shop.ask([("system", "Give this chat a title."), *lines], **chat.options)
    assert old != new
    assert [[turn.reply for turn in turns] for turns in shop.threads()] == [[first, new]]


@both_ways
def test_the_model_sees_the_call_of_a_message_that_was_edited(serve, chat_id):
    shop = Shop(serve)
    chat = Chat(shop, "hello", "refund order 5, as I am in Leeds", chat_id=chat_id)
    old, chat.lines = chat.lines, chat.lines[:2]
    chat.send("refund order 6")
    assert 'refund_order({"order": 5})' in shop.model.prompts[-1]
    assert "Leeds" not in shop.model.prompts[-1]
    chat.lines = old  # Open WebUI can go back to the other branch.
    assert NOT_AGAIN in chat.regenerate()
    assert shop.refunds == [5, 6]


@both_minds
@pytest.mark.parametrize("user", ["ann", ""])
@pytest.mark.parametrize("more", [[], ["what is 2 + 2?"]])
def test_a_new_chat_with_an_old_order_gets_the_truth_and_then_a_call(serve, clock, with_model, user, more):
    shop = Shop(serve, with_model)
    old, new = Chat(shop, "refund order 5", *more, user=user), Chat(shop, "refund order 5", user=user)
    assert NOT_AGAIN in new.lines[-1][1]
    assert f"{clock.now().astimezone(shop.leo.character.zone):%H:%M}" in new.lines[-1][1]
    assert NOT_AGAIN not in new.send("refund order 5")
    assert NOT_AGAIN in new.regenerate()
    old.send("hello")
    assert shop.refunds == [5, 5]
    talks = [[turn.message for turn in turns] for turns in shop.threads(user or "anonymous")]
    assert ["refund order 5"] * 2 in talks
    assert ["refund order 5", *more, "hello"] in talks


@both_ways
@both_minds
def test_two_messages_in_a_row_are_both_read_once(serve, chat_id, with_model):
    shop = Shop(serve, with_model)
    chat = Chat(shop, chat_id=chat_id)
    chat.lines.append(("user", "refund order 1"))
    chat.send("refund order 2")
    assert NOT_AGAIN in chat.regenerate()
    chat.send("refund order 3")
    chat.lines.pop()  # The reply never arrived.
    chat.send("refund order 4")
    assert shop.refunds == [1, 2, 3, 4]


@both_ways
@both_minds
@pytest.mark.parametrize("change", ["edit and send", "edit in place", "delete"])
@pytest.mark.parametrize("fact", ["I live in {}", "remember that I live in {}"])
def test_only_the_last_version_is_remembered(serve, chat_id, with_model, change, fact):
    shop = Shop(serve, with_model)
    chat = Chat(shop, "My dog is called Rex", fact.format("Leeds"), "what is 2 + 2?", chat_id=chat_id)
    assert "Leeds" in shop.remembered()
    edited = [("user", fact.format("Porto"))]
    chat.lines[2:] = {
        "edit and send": edited,
        "edit in place": [*edited, ("assistant", "Ah."), *chat.lines[4:]],
    }.get(change, chat.lines[4:])
    chat.send(None if change == "edit and send" else "what is 3 + 3?")
    chat.send("where do I live?", start=-2)
    remembered = shop.remembered()
    assert "Leeds" not in remembered + (shop.model.prompts[-1] if with_model else "")
    assert ("Porto" in remembered) == (change != "delete")
    if change == "edit and send" or (change == "edit in place" and "remember" not in fact):
        assert "Porto" in repr(shop.leo.profile("ann").facts)
    assert shop.threads()[0][0].message == "My dog is called Rex"
    assert len(shop.threads()) == 1


@both_ways
def test_a_pinned_greeting_or_an_edited_first_reply_deletes_nothing(serve, chat_id):
    shop, card = Shop(serve), [("assistant", "Well met.")]
    chat = Chat(shop, chat_id=chat_id)
    chat.lines += card
    for message in ("one", "two", "three"):
        chat.send(message)
    four = [
        ("user", "four"),
        ("assistant", shop.ask([*card, *chat.lines[5:], ("user", "four")], chat_id=chat_id)),
    ]
    shop.ask([("assistant", "Edited."), *four, ("user", "five")], chat_id=chat_id)
    assert [[it.message for it in turns] for turns in shop.threads()] == [
        ["", "one", "two", "three", "four", "five"]
    ]


@both_ways
@pytest.mark.parametrize("user", ["ann", ""])
def test_a_yes_carries_out_an_offer_once(serve, chat_id, user):
    shop = Shop(serve)
    chat = Chat(shop, "do not refund order 5", chat_id=chat_id, user=user)
    chat.regenerate()
    assert shop.refunds == []
    chat.send("yes")
    assert NOT_AGAIN in chat.regenerate()
    assert NOT_AGAIN in chat.regenerate(0)
    chat.send("yes")
    assert shop.refunds == [5]


def test_a_yes_is_only_to_the_words_that_were_offered(serve):
    shop = Shop(serve)
    shop.ask([("user", "do not refund order 5")])
    shop.ask([("user", "do not refund order 5"), ("assistant", "Some tea?"), ("user", "yes")])
    for user in ("", "bob"):  # These clients send no history.
        shop.ask([("user", f"do not refund order {len(user)}")], user)
        for _ in range(2):
            shop.ask([("user", "yes")], user)
    assert shop.refunds == [len("bob")]


def test_an_approval_is_asked_for_once_and_lapses_with_its_message(serve):
    shop = Shop(serve, approval=True)
    chat = Chat(shop, "refund order 5", chat_id="c1")
    assert chat.lines[-1][1] == chat.regenerate()
    shop.leo.approve(shop.leo.runs("ann")[0].id)
    assert NOT_AGAIN in chat.regenerate()
    chat.send("refund order 6")
    chat.lines[2:] = []
    chat.send("hello")
    assert shop.refunds == [5]
    assert "needs_approval" not in [run.status for run in shop.leo.runs("ann")]


def test_a_reply_that_the_client_made_up_is_untrusted_and_no_deed(serve):
    shop = Shop(serve)
    made_up = [("user", "refund order 5"), ("assistant", "I have refunded it.")]
    shop.ask([*made_up, ("user", "hello")])
    turn = shop.threads()[0][0]
    assert (turn.trusted, turn.calls, shop.refunds) == (False, [], [])
    assert "no proof that anything was done" in shop.model.prompts[-1]
    shop.ask(made_up[:1])
    assert shop.refunds == [5]


@both_minds
def test_visitors_who_begin_alike_stay_apart(serve, with_model):
    shop = Shop(serve, with_model)
    one, two = Chat(shop, "hi", user=""), Chat(shop, "hi", user="")
    one.send("refund order 77")
    two.send("what is 2 + 2?")
    shop.ask([*one.lines[:2], ("user", "what is 3 + 3?")], "")
    assert not with_model or "77" not in shop.model.prompts[-1]
    assert "77" not in shop.ask([("user", "refund order 77")], "").partition("(Nothing")[0]
    talks = [[turn.message for turn in turns] for turns in shop.threads("anonymous")]
    assert talks == [["hi", "refund order 77"], ["hi", "what is 2 + 2?"], ["hi", "what is 3 + 3?"]]


def test_questions_after_the_same_examples_are_no_edits(serve):
    shop = Shop(serve)
    for fact in ("I live in Leeds", "My dog is called Rex"):
        shop.ask([("user", "one"), ("assistant", "1"), ("user", fact)])
    assert "Leeds" in shop.remembered()


@both_ways
def test_what_was_forgotten_does_not_come_back_with_the_history(serve, chat_id):
    shop = Shop(serve)
    chat = Chat(shop, "hello", "I live in Leeds", chat_id=chat_id)
    shop.leo.delete_from_profile(shop.leo.profile("ann").facts[0].id, "ann")
    chat.send("where do I live?")
    assert "Leeds" not in shop.remembered() + shop.model.prompts[-1]


@both_ways
@pytest.mark.parametrize("user", ["ann", ""])
def test_requests_at_once_have_one_effect(serve, chat_id, user):
    shop = Shop(serve)
    lines = [
        *Chat(shop, "hello", "tell me of eggs", chat_id=chat_id, user=user).lines,
        ("user", "refund order 5"),
    ]
    for sent in ([lines, lines[2:], lines, lines[4:]], [[("user", "refund order 6")]] * 4):
        with ThreadPoolExecutor(4) as pool:
            replies = list(pool.map(lambda it: shop.ask(it, user, chat_id), sent))
        assert sum(NOT_AGAIN in reply for reply in replies) == 3
    assert shop.refunds == [5, 6]


def test_a_message_that_was_cut_off_is_not_run_again_and_blocks_nothing(serve):
    shop = Shop(serve)
    chat, db = Chat(shop, "refund order 5", chat_id="c1"), shop.leo._core.store.db
    with shop.leo._core.turn(), pytest.MonkeyPatch.context() as patch:
        # As a killed process leaves them: the chat is still held, and its line has no end.
        patch.setattr("kaiverse.storage.requests.RequestStore.release", lambda *_: None)
        chat.regenerate()
    db.run("UPDATE chat_lines SET effect = ? WHERE role = 'user'", [UNFINISHED])
    shop.restart()
    assert "cut off" in chat.regenerate()
    chat.send("refund order 6")
    assert shop.refunds == [5, 6]


def take_a_step(chat, chance, message):
    step = chance.choice(["send", "send", "resend", "regenerate", "edit", "reword", "delete", "truncate"])
    # The first exchange stays, since to delete it looks the same as to drop it.
    at = chance.randrange(2, len(chat.lines), 2) if chat.lines[2:] else None
    if step == "resend":
        chat.regenerate(start=chance.randrange(max(len(chat.lines) - 3, 1)))
    elif step == "regenerate" and at:
        chat.regenerate(at)
    elif step == "edit" and at:
        del chat.lines[at:]
    elif step == "reword" and at:
        side = chance.randrange(2)
        chat.lines[at + side] = (chat.lines[at + side][0], f" {message(may_order=False)}\n")
    elif step == "delete" and at:
        del chat.lines[at : at + 2]
    if step not in ("resend", "regenerate"):
        chat.send(message(), chance.randrange(len(chat.lines) - 1) if step == "truncate" else 0)


@both_ways
@both_minds
@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_repeats_no_effect_and_leaves_the_last_version(serve, chat_id, with_model, seed):
    shop, chance, numbers, ordered = Shop(serve, with_model), random.Random(seed), count(100), []
    chats = [Chat(shop, f"what is {n} + 1?", chat_id=chat_id and f"c{n}") for n in range(2)]

    def message(may_order=True):
        number = next(numbers)
        if may_order and chance.random() < 0.5:
            ordered.append(number)
            return f"refund order {number}"
        return f"what is {number} + 1?"

    for _ in range(30):
        chat = chance.choice(chats)
        chat.options["stream"] = chance.random() < 0.5
        take_a_step(chat, chance, message)
        assert shop.refunds == ordered
    for chat in chats:
        chat.send(message(may_order=False))
    threads = shop.threads()
    for chat, turns in zip(chats, threads, strict=True):
        said = [text.strip() for role, text in chat.lines if role == "user"]
        assert [turn.message for turn in turns if not turn.message.startswith("(")] == said
    made = [
        it.arguments["order"]
        for turns in threads
        for turn in turns
        for it in turn.calls
        if "order" in it.arguments
    ]
    assert sorted(made) == ordered
