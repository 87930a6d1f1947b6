"""Whatever users do, in whatever order, no word of one reaches another."""

import re
from collections import Counter
from datetime import timedelta
from random import Random

import pytest
from fakes import TextModel, planning_prompts

from kaiverse.storage.transfer.exporting import export_lines

WORDS = {
    "ann": ["Zarqual", "Zembrit", "Zolvany"],
    "bob": ["Quixmor", "Quendal", "Quolbet"],
    "anonymous": ["Wexlor", "Wumbrid", "Wyntal"],
    "cy": ["Vorplin", "Vexmund", "Vintrak"],
}
OPERATIONS = ["tell", "mention", "ask", "look back", "run", "chain", "teach", "rate", "forget"]
OPERATIONS += ["variable", "key", "remind", "task", "thread"]
BUDGET = 9_000


def get_weather(city: str) -> dict:
    """Get the weather forecast for a city."""
    return {"sky": "clear", city: "sunny"}  # A key can be a user's word too.


def post_note(text: str) -> str:
    """Post a note."""
    return f"Posted {text}"


def read_mail(box: str) -> dict:
    """Read a mailbox."""
    return {"note": box[::-1], box[::-1]: "unread"}  # These words stand in no request.


def operate(universe, resident, operation, user, word, random, plan):  # noqa: C901 (one branch an operation)
    """Do one thing as a user, and give what they were shown."""
    plan[0] = "decline(reason='no tool')"
    match operation:
        case "tell":
            return resident.ask(f"remember that my dog is called {word}", user=user)
        case "mention":
            return resident.ask(f"my cousin {word} visits today", user=user)
        case "ask":
            questions = ["what is my dog called?", "what do you know about me?", "what did you just do?"]
            return [resident.ask(question, user=user) for question in random.sample(questions, 2)]
        case "look back":
            questions = ["what did I tell you today?", "where does my cousin's dog live?", "do that again"]
            return resident.ask(random.choice(questions), user=random.choice([user, user, None]))
        case "run":
            plan[0] = f"get_weather(city={word!r})"
            return resident.run(f"get the weather for {word}", user=user)
        case "chain":  # A text that the request does not state stays in the procedure.
            plan[0] = f"sky = get_weather(city='Oslo')['sky']\npost_note(text='Love from {word}: ' + sky)"
            return resident.run("tell everyone how it is in Oslo", user=user)
        case (
            "variable"
        ):  # Every user's plan is the same but for this name, so the procedures' names are equal.
            plan[0] = f"{word} = get_weather(city='Oslo')['sky']\npost_note(text={word})"
            return resident.run("post the sky of Oslo", user=user)
        case "key":
            plan[0] = f"mail = read_mail(box={word[::-1]!r})\npost_note(text=mail[{word!r}])"
            return resident.run(f"post the state of the box {word[::-1]}", user=user)
        case "remind" | "task":
            later = f"post_note(text={word!r})"
            plan[0] = {
                "remind": f"remind_later(text='ring {word}', when='in 5 minutes')",
                "task": f"do_later(what='post {word}', plan={later!r}, when='in 5 minutes')",
            }[operation]
            asked = {"remind": f"remind me to ring {word}", "task": f"post the note {word}"}[operation]
            shown = [resident.run(f"{asked} in 5 minutes", user=user), resident.jobs(user)]
            universe.advance(timedelta(minutes=10))
            return shown
        case "thread":  # All users name it alike, and it outgrows the budget.
            long = f"{word} " + "and so on " * 250
            return [resident.run(long, user=user, thread="ticket") for _ in range(5)]
        case "teach":
            resident.teach(f"is it wet in {word}?", "get_weather", {"city": word}, user=user)
            return resident.run("is it wet in my town?", user=user)
        case "rate":
            return [resident.feedback(run.id, random.random() < 0.5) for run in resident.runs(user, 2)]
        case "forget":
            return resident.ask("forget my dog", user=user)
        case "wait":
            resident.ask(f"I had a long walk with {word}", user=user)
            universe.advance(timedelta(hours=1))
            return None
        case "erase":
            return universe.erase_user(user)
    before = meetings(resident)
    for _ in range(48):
        universe.advance(timedelta(hours=1))
        if meetings(resident) > before:
            return None
    raise AssertionError("They never met.")


def meetings(resident):
    return sum(entry.kind == "meeting" for entry in resident.history()[:-1])


def scripted(plan):
    """It plans as it is told, and otherwise gives away every user's word that its prompt holds."""

    def answer(prompt):
        if prompt.startswith("Keep a profile"):
            said = re.findall(r"^(\d+)\. \(\d.*?\) (.+)$", prompt, re.MULTILINE)
            return {"facts": [{"text": f"Noted: {text}", "sentence": int(at)} for at, text in said]}
        if "```python" in prompt and not prompt.startswith("Summarise"):
            return f"```python\n{plan[0]}\n```"
        return " ".join(["I see.", *(word for words in WORDS.values() for word in words if word in prompt)])

    return TextModel(answer)


def owners_in(*things):
    seen = repr(things).lower()
    return {owner for owner, words in WORDS.items() if any(word.lower() in seen for word in words)}


@pytest.mark.parametrize("with_model", [False, True])
def test_no_word_of_one_user_reaches_another(open_universe, with_model):
    random, plan, events = Random(with_model), [""], []
    model = scripted(plan)
    universe = open_universe(
        residents=["Leo", "Groq"],
        tools=[get_weather, post_note, read_mail],
        trust_tools=True,
        prompt_chars=BUDGET,
        model=model if with_model else None,
    )
    universe.subscribe(events.append)
    operations, own_words_seen = OPERATIONS * 5 + ["erase", "meet", "wait"] * 3, Counter()
    random.shuffle(operations)
    for operation in operations:
        user, resident = random.choice(list(WORDS)), random.choice(list(universe))
        model.prompts.clear()
        shown = operate(universe, resident, operation, user, random.choice(WORDS[user]), random, plan)
        resident._agent_context.summarise.wait()
        # A profile is distilled in the background, for whichever user's talk is over.
        batches = [it for it in model.prompts if it.startswith("Keep a profile")]
        assert all(len(owners_in(batch)) <= 1 for batch in batches)
        prompts = [it for it in model.prompts if it not in batches]
        places = {
            "shown": shown,
            "prompts": prompts,
            "planning": planning_prompts(model),
            "plans": [run.plan for run in resident.runs(user)],
            "profile": [each.profile(user) for each in universe],
            "memory": [resident.memory.recall("dog", 20, user=user), resident.thoughts(user)],
            "procedures": [each._deps.procedures.of(user) for each in universe],
            "inbox": [each.inbox(user) for each in universe],
            "transcript": resident.transcript(user),
            "thread": resident.transcript(user, "ticket"),
            "summary": resident._deps.lattice.transcript(user, "ticket").summary(),
            "export": universe.export_user(user),
        }
        for place, held in places.items():
            assert owners_in(held) <= (set() if operation == "erase" else {user}), (operation, user, place)
            own_words_seen[place] += len(owners_in(held))
        own_words_seen["distilled"] += "Noted: " in repr(places["profile"])
        assert not owners_in(resident.runs(), resident.memory.recall("dog", 20), resident.thoughts())
        assert not owners_in(events, resident.stats(), resident.history(), resident.transcript())
        if operation == "erase":
            assert user not in owners_in(list(export_lines(universe._core.store.db)))
    unseen = {place for place, times in own_words_seen.items() if not times}
    assert unseen == (set() if with_model else {"prompts", "planning", "distilled", "procedures", "summary"})


def test_equal_names_keep_each_users_own_code_and_only_the_owners_is_open_to_all(open_universe):
    plan = [""]
    model = scripted(plan)
    leo = open_universe(tools=[get_weather, post_note], trust_tools=True, model=model)["Leo"]
    words = {"ann": "Zarqual", "bob": "Quixmor", "anonymous": "Wexlor", None: "Owners"}
    for user, word in words.items():
        operate(None, leo, "variable", user, word, None, plan)
    assert len(leo.procedures()) == 1
    offered = {}
    for user in ("ann", "bob", "anonymous", "new"):
        plan[0] = "decline(reason='no tool')"
        leo.run("sing", user=user, thread="another")
        offered[user] = [word for word in words.values() if f"    {word} = " in model.prompts[-1]]
    assert offered == {"ann": ["Zarqual"], "bob": ["Quixmor"], "anonymous": ["Owners"], "new": ["Owners"]}
