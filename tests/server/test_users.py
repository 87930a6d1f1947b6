LEO = "/api/residents/Leo"


def _found(served, query, headers=None, **who):
    return [hit["text"] for hit in served.post(f"{LEO}/search", headers, query=query, **who).json()]


def test_only_the_owner_stores_what_is_open(serve):
    served = serve()
    assert served.run("remember that the gate code is 4471").json()["done"]
    served.post(f"{LEO}/memories", text="The spare key is under the pot.")
    served.post(f"{LEO}/memories", served.owner, text="The office opens at nine.")
    memory = served.universe["Leo"].memory
    assert len(memory.recall("gate", user="anonymous")) == 3
    assert [hit.text for hit in memory.recall("gate")] == ["The office opens at nine."]
    assert _found(served, "gate code", user="u2") == ["The office opens at nine."]
    assert served.run("remember that my PIN is 12", user="").status_code == 422
    assert "unknown field" in served.run("remember that my PIN is 12", usr="u1").json()["detail"]


def test_another_users_ids_read_as_missing(serve):
    served = serve()
    run = served.run("remember that my PIN is 8841", user="u1").json()["id"]
    (cell,) = served.post(f"{LEO}/search", query="PIN", user="u1").json()
    get, delete = served.http.get, served.http.delete
    for who in ({"user": "u2"}, {}):
        denied, absent = get(f"{LEO}/runs/{run}", params=who), get(f"{LEO}/runs/x", params=who)
        assert (denied.status_code, denied.text.replace(run, "x")) == (404, absent.text)
        assert served.post(f"{LEO}/runs/{run}/feedback", good=False, **who).status_code == 404
        assert delete(f"{LEO}/memories/{cell['id']}", params=who).status_code == 404
        assert get(f"{LEO}/runs", params=who).json() == get(f"{LEO}/thoughts", params=who).json() == []
        assert _found(served, "PIN", **who) == []
    assert get(f"{LEO}/runs/{run}", headers=served.owner).json() == get(f"{LEO}/runs?user=u1").json()[0]
    assert "8841" in get(f"{LEO}/thoughts?user=u1").text
    assert delete(f"{LEO}/memories/{cell['id']}?user=u1").status_code == 204
    assert _found(served, "PIN", user="u1") == []


def test_only_the_owner_forgets_what_is_open(serve):
    served = serve()
    cell = served.universe["Leo"].memory.remember("The ladder is in the shed.")
    assert served.http.delete(f"{LEO}/memories/{cell}").status_code == 403
    assert not served.run("forget that the ladder is in the shed").json()["done"]
    assert _found(served, "ladder") == ["The ladder is in the shed."]
    assert served.http.delete(f"{LEO}/memories/{cell}", headers=served.owner).status_code == 204
    assert _found(served, "ladder") == []


def test_feedback_teaches(serve):
    served = serve()
    run = served.run("what is 6 * 7?", user="u1").json()["id"]

    def score():
        return next(
            it.score for it in served.universe["Leo"].select("what is 6 * 7?", "u1") if it.tool == "math"
        )

    before = score()
    assert served.post(f"{LEO}/runs/{run}/feedback", good=False, user="u1").status_code == 204
    assert score() < before


def test_a_run_is_approved_by_its_user_or_the_owner_and_never_by_chat(serve, home):
    served = serve(tool_options={"write_file": {"approval": True}})
    first = served.run("write 'hi' to a.txt", user="u1").json()
    assert first["status"] == "needs_approval"
    approve = f"{LEO}/runs/{first['id']}/approve"
    served.post("/api/ask", message="yes", user="u1")
    assert served.post(approve, approved=True, user="u2").status_code == 404
    assert served.post(approve, approved="no", user="u1").status_code == 422
    assert not list(home.rglob("a.txt"))
    assert served.post(approve, approved=True, user="u1").json()["done"]
    assert next(home.glob("workspace/.kaiverse-users/*/a.txt")).read_text().strip() == "hi"
    assert served.post(approve, approved=True, user="u1").status_code == 422
    second = served.run("write 'hi' to b.txt", user="u1").json()["id"]
    assert (
        served.post(f"{LEO}/runs/{second}/approve", served.owner, approved=False).json()["status"]
        == "refused"
    )


def test_a_user_is_exported_and_erased(serve):
    served = serve()
    for user in ("a/b", "u2"):
        served.post(f"{LEO}/memories", text=f"{user} keeps bees", user=user)
    exported = served.http.get("/api/user-data", params={"user": "a/b"}).text
    assert "a/b keeps bees" in exported
    assert "u2" not in exported
    assert served.http.delete("/api/user-data").status_code == 422
    assert served.http.delete("/api/user-data", params={"user": "a/b"}).json()["removed"]["cells"] == 1
    assert [_found(served, "bees", user=user) for user in ("a/b", "u2")] == [[], ["u2 keeps bees"]]


def test_a_user_sees_and_prunes_their_own_profile_only(serve):
    served = serve()
    served.universe["Leo"].ask("My sister is called Ana.", "u1")
    get, delete = served.http.get, served.http.delete
    (fact,) = get(f"{LEO}/user-profile?user=u1").json()["facts"]
    assert "Ana" in fact["source"]
    for who in ({"user": "u2"}, {}):
        assert get(f"{LEO}/user-profile", params=who).json()["facts"] == []
        assert delete(f"{LEO}/user-profile/{fact['id']}", params=who).status_code == 404
    assert delete(f"{LEO}/user-profile/{fact['id']}?user=u1").status_code == 204
    assert get(f"{LEO}/user-profile?user=u1").json()["facts"] == []
