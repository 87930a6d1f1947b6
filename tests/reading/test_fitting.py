import shutil
from collections import Counter

import pytest

from fitting.rows import HEADS, written
from fitting.sources import EXAMPLES, ROOT, digest, is_stale, sources
from kaiverse.language.reading import KINDS


@pytest.mark.parametrize("network", EXAMPLES)
def test_the_shipped_weights_are_fitted_on_the_present_sources(network):
    assert not is_stale(network), "Run `make fit`."


@pytest.mark.parametrize(
    ("network", "source"),
    [
        ("reader", "fitting/corpus/crisis/de/own.txt"),
        ("reader", "fitting/corpus/routes/world/new_file.txt"),
        ("reader", "fitting/corpus/clauses/frames/slots.toml"),
        ("reader", "fitting/frames.py"),
        ("reader", "language/topics.py"),
        ("reader", "language/wording.py"),
        ("reader", "language/router/names.py"),
        ("reader", "language/data/stop_words.toml"),
        ("answering", "fitting/corpus/answers/swaps.txt"),
        ("answering", "language/answering.py"),
        ("answering", "language/data/facts.toml"),
    ],
)
def test_a_change_to_anything_that_a_fit_reads_makes_its_weights_stale(tmp_path, network, source):
    for folder in ("fitting", "language"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    before = digest(network, tmp_path)
    with (tmp_path / source).open("a", encoding="utf-8") as file:
        file.write("more\n")
    assert before == digest(network) != digest(network, tmp_path)


def test_every_file_of_the_corpus_is_a_source_of_some_network():
    files = {path for path in (ROOT / "fitting" / "corpus").rglob("*.*") if path.name[0] != "."}
    assert files <= {path for network in EXAMPLES for path in sources(network)}


def test_the_package_has_at_most_three_weight_files():
    folders = [it for it in ROOT.iterdir() if (it / "__init__.py").exists()]
    assert len([path for folder in folders for path in folder.rglob("*.npz")]) <= 3


def test_the_corpus_has_examples_of_every_class_and_of_no_other():
    counts = Counter(label for row in written() for part in row.parts for label in part.labels.items())
    assert set(counts) == {(head, name) for head, classes in HEADS.items() for name in classes}
    assert min(counts.values()) >= 15
    assert HEADS["kind"] == KINDS
