"""The topics that the reader tells apart.

Their examples are in `fitting/corpus/topics/`, one message a line, in a file named after the topic. Those in
`self/` are also examples of the SELF route, and those in `world/` of WORLD. Those in `any/` have no route.
"""

from typing import Literal, get_args

Topic = Literal[
    # Small talk. "doubt" is "really?".
    "greeting", "thanks", "farewell", "acknowledge", "compliment", "insult", "apology", "doubt",
    # Remarks: good news, bad news, a plan of the user's, their name, *an action*, and a comment on a reply.
    "glad", "sorry", "upcoming", "introduction", "gesture", "comment",
    # Follow-ups, which take their sense from the last turn.
    "again", "why", "when", "before", "after",
    # The resident's present state.
    "activity", "place", "scenery", "mood", "energy", "awake", "since", "company", "musing", "clock",
    "reason", "place_reason", "mood_reason",
    # Its log and its schedule. "event" supposes that something happened, as "how was the concert?" does.
    "past", "event", "meetings", "reading", "dream", "sleep", "plans", "last_run",
    # Its sheet. "address" may also be meant for a business that the resident speaks for.
    "identity", "character", "nature", "origin", "job", "home", "address", "interests", "abilities",
    # What a sheet may tell of its life. "personal" is every such question that has no topic of its own.
    "personal", "age", "household", "former_job", "debt", "partner", "children", "siblings", "parents",
    "bereavement", "pets", "enemies", "education", "looks", "health", "diet", "food", "drink", "colour",
    "music", "books", "films", "sport", "games", "dislikes", "fears", "ambition", "regret", "faith",
    "vehicle", "weapon", "travel",
    # Other residents. "colleague" asks after one of them, and "residents" after all.
    "news", "source", "relationship", "secret", "colleague", "residents",
    # The user: "what do you know about me?" and "what did I tell you last week?".
    "profile", "told",
    # A message that is not in English, and all the rest.
    "foreign", "other",
]  # fmt: skip
TOPICS: tuple[Topic, ...] = get_args(Topic)
