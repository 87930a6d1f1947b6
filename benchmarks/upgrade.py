"""Have each release make a home, kill its upgrade at each statement, and check that it opens whole.

python -m benchmarks.upgrade [--kills N] [--release COMMIT]

It needs this repository's history. Under scripts/servers.sh it tries PostgreSQL too.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from secrets import token_hex
from typing import Any

from kaiverse import SimulatedClock, Universe

RELEASES = ("490ebdb", "8850138")
START = datetime(2027, 3, 1, 12, tzinfo=UTC)
LIVED = timedelta(hours=30)
FACTS = 150
"""For each user: enough for the release to give them a Chroma collection."""
USERS = ("ann", "bob")


def get_weather(city: str) -> str:
    """Get the weather forecast for a city."""
    return f"Sunny in {city}"


def opened(home: str, urls: dict[str, str], now: datetime) -> Universe:
    options = {"write_file": {"approval": True}}
    given = {"residents": ["Leo", "Groq"], "tools": [get_weather], "tool_options": options}
    return Universe(home, clock=SimulatedClock(now), seed=1, **given, **urls)


def fact(user: str, number: int) -> str:
    return f"Parcel {user}{number} went to depot {number % 17}"


def make(home: str, urls: dict[str, str]) -> None:
    """Runs under the release. Prints the log that it leaves."""
    with opened(home, urls, START) as universe:
        leo = universe["Leo"]
        universe.advance(LIVED)
        for user in USERS:
            leo.memory.remember_many([fact(user, number) for number in range(FACTS)], user=user)
        leo.ask("remember that the ladder is in the shed", "ann")
        leo.teach("what should I wear in Quito?", "get_weather", {"city": "Quito"})
        assert leo.run("get the weather forecast", "bob").status == "needs_input"
        assert leo.run("what is 6 * 7, then save it in a.txt", "cy").status == "needs_approval"
        print(json.dumps([entry.model_dump(mode="json") for entry in leo.history()]))


def die_in_upgrade(home: str, urls: dict[str, str], after: int) -> None:
    from kaiverse.storage.database import Sqlite
    from kaiverse.storage.postgres import Postgres

    kind, made = Postgres if urls else Sqlite, count(1)
    run = kind.run

    def counted(db: Any, sql: str, *more: Any) -> Any:
        rows = run(db, sql, *more)
        if "CREATE " in sql and next(made) == after:
            os.kill(os.getpid(), signal.SIGKILL)
        return rows

    kind.run = counted
    opened(home, urls, START + LIVED).close()


def check(home: str, urls: dict[str, str], log: list[dict[str, Any]]) -> None:
    with opened(home, urls, START + LIVED) as universe:
        leo = universe["Leo"]
        kept = [entry.model_dump(mode="json") for entry in leo.history()]
        assert [{key: new[key] for key in old} for old, new in zip(log, kept, strict=True)] == log
        for user in USERS:
            for number in range(FACTS):
                assert leo.memory.recall(fact(user, number), 1, user=user)[0].text == fact(user, number)
        assert "shed" in leo.ask("where is the ladder?", "ann").text
        assert leo.run("what should I wear in Quito?").outcome == "Sunny in Quito"
        assert leo.run("Oslo", "bob").outcome == "Sunny in Oslo"
        assert leo.approve(leo.runs("cy")[0].id).done
        assert (universe.user_folder("cy") / "a.txt").read_text() == "42"
        leo.ask("remind me in 1 hour to ring the vet", "ann")
        universe.advance(timedelta(hours=2))
        assert len(leo.inbox("ann")) == 1


def unpacked_release(folder: Path, release: str) -> Path:
    """Lay the release out as installing it would, with its other folders inside `app`."""
    source, site = folder / "release", folder / "site"
    subprocess.run(["git", "archive", "--output", folder / "release.tar", release], check=True)
    shutil.unpack_archive(folder / "release.tar", source, filter="data")
    layout = tomllib.loads((source / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
    for package, name in sorted(layout.items()):
        shutil.copytree(source / name, site.joinpath(*package.split(".")))
    return site


def upgraded(site: Path, home: str, urls: dict[str, str], most_kills: int) -> int:
    """Return the number of kills that the home came through. Each falls one statement later than the last."""
    command = [sys.executable, "-m", "benchmarks.upgrade", "--home", home, "--urls", json.dumps(urls)]
    old = {**os.environ, "PYTHONPATH": str(site)}
    log = json.loads(subprocess.run(command, env=old, check=True, stdout=subprocess.PIPE).stdout)
    kills = 0
    while kills < most_kills:
        if not (ended := subprocess.run([*command, "--die-after", str(kills + 1)], check=False).returncode):
            break
        assert ended == -signal.SIGKILL
        kills += 1
    assert kills
    check(home, urls, log)
    return kills


def main(release: str, most_kills: int) -> None:
    places: dict[str, dict[str, str]] = {"SQLite": {}}
    if postgres := os.environ.get("TEST_POSTGRES_URL"):
        import psycopg

        with psycopg.connect(postgres, autocommit=True) as admin:
            admin.execute(f"CREATE SCHEMA {(schema := f'upgrade_{token_hex(4)}')}")
        postgres = psycopg.conninfo.make_conninfo(postgres, options=f"-c search_path={schema}")
        places["PostgreSQL"] = {"database_url": postgres, "chroma_url": os.environ["TEST_CHROMA_URL"]}
    with tempfile.TemporaryDirectory() as folder:
        site = unpacked_release(Path(folder), release)
        for name, urls in places.items():
            kills = upgraded(site, str(Path(folder, name)), urls, most_kills)
            print(f"{release}, {name}: after {kills} kills in mid-upgrade, all is whole and resumes.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1_000, help="stop after this many kills")
    parser.add_argument("--release", action="append", choices=RELEASES, help="the default is each")
    parser.add_argument("--home", help=argparse.SUPPRESS)
    parser.add_argument("--urls", type=json.loads, help=argparse.SUPPRESS)
    parser.add_argument("--die-after", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.die_after:
        die_in_upgrade(options.home, options.urls, options.die_after)
    elif options.home:
        make(options.home, options.urls)
    else:
        for release in options.release or RELEASES:
            main(release, options.kills)
