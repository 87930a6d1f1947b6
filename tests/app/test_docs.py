"""The examples of the README and the manual run, and their links lead somewhere."""

import re
import runpy
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from kaiverse import Universe

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE))


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readmes_example_runs_in_a_new_process(tmp_path):
    command = [sys.executable, "-c", examples(PAGES[0])]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("page", [page for page in PAGES[1:] if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    """They run in this process, as a new one would spend most of its time on imports."""
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text(examples(page), "utf-8")
    open_universe = Universe.__init__
    with ExitStack() as left_open:

        def open_and_note(universe, *given, **named):
            open_universe(universe, *given, **named)
            left_open.callback(universe.close)

        monkeypatch.setattr(Universe, "__init__", open_and_note)
        runpy.run_path("example.py", run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text("utf-8"))
    lost = [(file, name) for file, name in links if name not in anchors(page.parent / (file or page.name))]
    assert lost == []


def test_the_readme_links_every_page():
    readme, *manual = PAGES
    assert [page.name for page in manual if f"](docs/{page.name}" not in readme.read_text("utf-8")] == []
