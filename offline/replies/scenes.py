"""What a resident says in company with no model: what it overheard, and small talk from its own facts."""

from collections.abc import Iterator, Sequence

from kaiverse.base.life import DiaryEntry
from kaiverse.base.transcript import Line
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.diary import LATELY, project_in_words, worth_telling
from kaiverse.conversation.local_replier import Answer
from kaiverse.conversation.scenes import repeatable
from kaiverse.conversation.wording import as_sentence
from kaiverse.language.dates import moment_name
from kaiverse.language.text import terms
from kaiverse.offline.replies.question import PhrasePicker, Question
from kaiverse.world.society import leaning

LIKE_A_LINE = 0.35
JUDGED = 12


def overheard(question: Question) -> Answer | None:
    """Quote the line of a scene that the question is about. "What did I say?" gets the user's last."""
    context, asked, encoder = question.context, question.asked, question.context.store.encoder
    lines = repeatable(context, asked.user, asked.scene)
    lines = [it for it in lines if not it.text.endswith("?") and it.text != asked.message]
    lines = [it for it in lines if it.by_user or it.speaker != context.name]
    worded = [it for it in lines if question.terms.intersection(terms(f"{it.speaker} {it.text}"))][-JUDGED:]
    vector = encoder.encode(context.read(question.text).text)
    scores = [encoder.likeness(float(encoder.encode(f"{it.speaker}: {it.text}") @ vector)) for it in worded]
    found = [it for it, score in zip(worded, scores, strict=True) if score >= max(LIKE_A_LINE, *scores)]
    if not found and question.topic == "told":
        found = [it for it in lines if it.by_user and it.user == asked.user]
    if not found:
        return None
    line = found[-1]
    speaker = "you" if line.by_user and line.user == asked.user else line.speaker
    return question.say(
        "scene.heard", speaker=speaker, when=moment_name(line.at, question.now), text=line.text
    )


def small_talk(
    context: ResidentContext, picker: PhrasePicker, others: Sequence[str], earlier: Sequence[Line]
) -> str:
    """Answer the last line, and then bring up something that has not been said yet."""
    last = earlier[-1] if earlier and earlier[-1].speaker != context.name else None
    said, diary = " ".join(it.text for it in earlier), context.life.diary(context.name)
    if last and last.text.endswith("?"):
        for project in context.life.projects(context.name):
            if project.name in last.text.rpartition(". ")[2]:
                return project_in_words(project, diary, context.now())
    opening = picker.pick(f"scene.{_tone_of(context, last)}") if last else picker.pick("scene.greeting")
    subject = next(
        (text for known, text in _subjects(context, picker, others, diary) if known not in said), None
    )
    opening = opening.format(other=last.speaker if last else others[0])
    return f"{opening} {subject or picker.pick('scene.ending')}"


def _tone_of(context: ResidentContext, line: Line) -> str:
    diary = (
        []
        if line.by_user or line.speaker.lower() not in context.colleagues
        else context.life.diary(line.speaker)
    )
    if steps := [it.kind for it in diary if it.project and it.text in line.text]:
        return "bad" if steps[-1] == "setback" else "good"
    news = [] if not diary else context.life.news.known(line.speaker, context.clock.now().timestamp())
    told = [it.text for it in news if it.text in line.text and not it.of_a_project]
    return leaning("announcements", told[0], context.store.encoder) if told else "neutral"


def _subjects(
    context: ResidentContext, picker: PhrasePicker, others: Sequence[str], diary: Sequence[DiaryEntry]
) -> Iterator[tuple[str, str]]:
    """Yield what it could say, the most pressing first, each with the words that show it was said already."""
    now, life = context.now(), context.life
    for item in context.news():
        if not item.of_a_project and now.timestamp() - item.heard < LATELY.total_seconds():
            yield item.text, picker.pick("scene.news").format(text=as_sentence(item.text))
    for entry in reversed(worth_telling([it for it in diary if now - it.at < LATELY and it.project], 1)):
        yield entry.text, entry.text
    for other in others:
        for project in [it for it in life.projects(other) if it.progress and not it.done][:1]:
            yield project.name, picker.pick("scene.asking").format(other=other, project=project.name)
    activity = life.state(context.name).activity
    yield activity, picker.pick("scene.activity").format(activity=activity)


def meeting_lines(
    picker: PhrasePicker, names: Sequence[str], told: Sequence[tuple[str, str]]
) -> list[tuple[str, str]]:
    """Tell a past meeting as (speaker, text) lines. `told` has what each said there, in its own words."""
    one, other = names
    lines = [
        (one, picker.pick("scene.greeting").format(other=other)),
        (other, picker.pick("scene.greeting").format(other=one)),
    ]
    for speaker, text in told:
        lines += [(speaker, text), (other if speaker == one else one, picker.pick("scene.neutral"))]
    return [*lines, (one, picker.pick("scene.ending")), (other, picker.pick("small_talk.farewell"))]
