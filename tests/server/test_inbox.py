import json
from datetime import timedelta

from typer.testing import CliRunner

from kaiverse.cli import app

LEO = "/api/residents/Leo"


def test_jobs_and_messages_are_their_users_alone_on_the_routes_and_in_chat(serve, home):
    served = serve()
    for user, message in [
        ("bob", "remind me in 1 minute to hide"),
        ("ann", "remind me in 2 minutes to ring the vet"),
        ("ann", "remind me in 2 minutes to eat"),
    ]:
        served.post("/api/ask", message=message, user=user)
    eat = next(it["id"] for it in served.http.get(f"{LEO}/jobs?user=ann").json() if it["text"] == "eat")
    assert [served.http.delete(f"{LEO}/jobs/{eat}?user={it}").status_code for it in ("bob", "ann")] == [
        404,
        204,
    ]
    with served.http.stream("GET", f"{LEO}/inbox/stream?user=ann") as stream:
        served.universe.advance(timedelta(minutes=2))
        heard = json.loads(next(line for line in stream.iter_lines() if line.startswith("data:"))[5:])
    assert heard["text"] == "Reminder: ring the vet"
    assert served.http.get(f"{LEO}/inbox?user=ann").json() == [heard]
    assert served.http.get(f"{LEO}/inbox").json() == []
    shown = CliRunner().invoke(app, ["chat", "--home", str(home), "--user", "ann"], input="/quit\n").output
    assert ("ring the vet" in shown, "hide" in shown) == (True, False)


def test_one_route_has_every_residents_messages_for_one_user(serve):
    served = serve(residents=[{"name": "Leo"}, {"name": "Mira"}])
    for resident, text, user in (("Mira", "First", "u1"), ("Leo", "Private", "u2"), ("Leo", "Second", "u1")):
        served.universe[resident].answer_as_person(text, user)
    sent = served.http.get("/api/inbox", params={"user": "u1"}).json()
    assert [(it["resident"], it["text"]) for it in sent] == [("Mira", "First"), ("Leo", "Second")]
    assert served.http.get("/api/inbox", params={"user": "u1", "after": sent[0]["id"]}).json() == sent[1:]
    assert served.http.get("/api/inbox").json() == []
