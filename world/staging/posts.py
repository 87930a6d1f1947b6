"""Keep a resident at its post: a shift of its schedule, or what it was directed to do."""

from kaiverse.world.characters.schedule import Post
from kaiverse.world.simulation.population import NextActivity, Population
from kaiverse.world.simulation.resident_state import MINUTE, ResidentState

STRETCH_MINUTES = (30, 50)
"""A post is one log entry, but is simulated in stretches this long, between which the resident can chat."""


def keep_post(population: Population, resident: ResidentState, post: Post, now: float) -> None:
    random, entry = resident.random(now, stream=5), resident.entry
    until = min(post.end, now + random.randint(*STRETCH_MINUTES) * MINUTE)
    with population.lock:
        # Work includes breaks and company, so it relieves any drive except fatigue.
        urge = population.urge(resident)
        relief = None if urge == "fatigue" else urge
        placed = resident.character.flags.world_presence and post.world in population.worlds
        world = post.world if placed and post.world else resident.world
        same = (entry.kind, entry.activity, entry.reason) == ("post", post.activity, post.reason)
        if same and world == resident.world and entry.location == resident.place(post.status):
            resident.relief = relief
            population.prolong(resident, until)
            return
        if world != resident.world:
            resident.visited[resident.world] = now
            resident.world, resident.place_reason = world, post.place_reason
            population.predictions.note(resident.index, "move", now)
        resident.next_move = post.end
        plan = NextActivity("post", post.status, post.activity, post.reason, until, relief)
        population.begin(resident, plan, now)
