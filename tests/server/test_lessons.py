"""Lessons hold users' words, so their routes are the owner's."""

LESSONS = "/api/residents/Leo/lessons"
ROW = {"goal": "six sevens", "tool": "math", "arguments": {"expression": "6 * 7"}}


def test_only_the_owner_teaches_lists_shares_and_deletes(serve):
    served = serve()
    http, owner = served.http, served.owner
    assert http.post(LESSONS, json={"rows": [ROW]}, headers=owner).status_code == 204
    run = http.post("/api/agent/run", json={"goal": "what is 2 + 2", "user": "ann"}).json()
    rating = {"good": False, "note": "Answer in words.", "user": "ann"}
    assert http.post(f"/api/residents/Leo/runs/{run['id']}/feedback", json=rating).status_code == 204
    note, taught = http.get(LESSONS, headers=owner).json()
    assert (taught["request"], note["user"], "Answer in words." in note["note"]) == (
        "six sevens",
        "ann",
        True,
    )

    one = f"{LESSONS}/{note['id']}"
    refused = [
        http.get(LESSONS),
        http.post(LESSONS, json={"rows": []}),
        http.post(one, json={}),
        http.delete(one),
    ]
    assert [it.status_code for it in refused] == [403] * 4
    assert http.post(one, json={"shared": True}, headers=owner).status_code == 204
    assert http.get(LESSONS, headers=owner).json()[0]["shared"]
    assert [http.delete(one, headers=owner).status_code for _ in range(2)] == [204, 404]
