"""Put a turn in a transcript without holding a talk."""

from datetime import UTC, datetime

from kaiverse.base.transcript import Turn


def add_turn(lattice, user, message, reply, **fields):
    transcript, fields = lattice.transcript(user), {"at": datetime(2027, 3, 1, 12, tzinfo=UTC)} | fields
    transcript.put(Turn(id=transcript.next_id(), message=message, reply=reply, **fields))
