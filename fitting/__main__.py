"""Refit each network whose weights are stale."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from fitting import answering, reader, scoring
from fitting.rows import written
from fitting.sources import digest, is_stale, weights_path


def main() -> None:
    parser = argparse.ArgumentParser(prog="make fit", description=__doc__)
    parser.add_argument(
        "--hold-out",
        action="store_true",
        help="fit the reader without a tenth of the corpus, score it on that tenth, and save nothing",
    )
    if parser.parse_args().hold_out:
        kept, held_out = scoring.split(written())
        with TemporaryDirectory() as folder:
            reader.fit(kept, path := Path(folder, "reader.npz"), "")
            scoring.report(path, held_out)
        return
    if is_stale("reader"):
        reader.fit(written(), weights_path("reader"), digest("reader"))
    if is_stale("answering"):
        answering.fit(weights_path("answering"), digest("answering"))


if __name__ == "__main__":
    main()
