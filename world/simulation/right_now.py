"""Build the [YOU RIGHT NOW] block, which tells the model the resident's current state."""

from datetime import datetime

from kaiverse.base.life import Activity, SelfState

RECENT = 5


def right_now(
    state: SelfState, local: datetime, why_here: str, company: list[str], earlier: list[Activity], tone: str
) -> str:
    """Format the block. `local` is the resident's local time, and `earlier` is its log of the last hour."""
    past = [
        f"{entry.started.astimezone(local.tzinfo):%H:%M} {entry.activity} ({entry.location})"
        for entry in earlier[-RECENT:]
        if entry.ended
    ]
    more = f" and {len(company) - RECENT} more" if len(company) > RECENT else ""
    minutes = state.since_ms // 60_000
    lines = {
        "Time": f"{local:%A %H:%M} ({local.tzinfo})",
        "Place": f"{state.location}, because {why_here}",
        "Status": state.status,
        "Activity": state.activity,
        "Reason": state.reason,
        "Since": f"{minutes} min ago" if minutes else "just now",
        "Mood": state.mood,
        "Energy": state.energy_label,
        "Also here": ", ".join(company[:RECENT]) + more,
        "The last hour": "; ".join(past),
        "Tone": tone,
    }
    return "\n".join(["[YOU RIGHT NOW]", *(f"{label}: {text}" for label, text in lines.items() if text)])
