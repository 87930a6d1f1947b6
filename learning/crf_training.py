"""Train a CRF: its settings and sequences on stdin, and the model on stdout.

This runs as a script, in a process of its own, because crfsuite holds the GIL while it trains.
"""

import json
import sys
import tempfile
from pathlib import Path

import pycrfsuite

if __name__ == "__main__":
    settings, sequences = json.load(sys.stdin)
    trainer = pycrfsuite.Trainer(params=settings, verbose=False)
    for items, labels in sequences:
        trainer.append(items, labels)
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(str(path := Path(folder, "model")))
        sys.stdout.buffer.write(path.read_bytes())
