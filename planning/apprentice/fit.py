"""The apprentice's trained models, which choose a label and fill its arguments. They hold no user's text."""

import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kaiverse.planning.apprentice.argument_model import ArgumentModel, Encoded
from kaiverse.planning.apprentice.choice import Chooser
from kaiverse.planning.apprentice.example import MODELS_OWN, Demonstration
from kaiverse.tools.arguments.taught.tagger import Tagger

RECIPE = 3
"""Raise this when the features change. Stored fits are then discarded and trained again."""
GROWTH = 0.08
"""An argument model is fitted again once its examples have grown by this share."""


@dataclass(frozen=True)
class Fit:
    encoder: str
    turn: int
    """The fit includes the examples up to this turn."""
    size: int
    """The number of examples stored at that turn. A lower count now means that some were erased."""
    fingerprints: dict[str, int]
    labels: Chooser | None
    argument_models: dict[str, ArgumentModel]

    def packed(self) -> bytes:
        arrays: dict[str, Any] = {}

        def kept(array: Any) -> str | None:
            if array is not None:
                arrays[name := f"a{len(arrays)}"] = array
                return name
            return None

        def choice(it: Chooser | None) -> Any:
            return it and [it.classes, kept(it.weights)]

        argument_models = {
            label: vars(argument_model)
            | {
                "tagger": argument_model.tagger
                and [
                    kept(np.frombuffer(argument_model.tagger.model, np.uint8)),
                    kept(argument_model.tagger.meanings),
                ],
                "choices": {name: choice(it) for name, it in argument_model.choices.items()},
            }
            for label, argument_model in self.argument_models.items()
        }
        fields = vars(self) | {
            "labels": choice(self.labels),
            "argument_models": argument_models,
            "recipe": RECIPE,
        }
        np.savez(
            file := io.BytesIO(),
            fields=np.frombuffer(json.dumps(fields, default=list).encode(), np.uint8),
            **arrays,
        )
        return file.getvalue()

    @classmethod
    def unpacked(cls, packed: bytes, encoder: str) -> Self | None:
        """Load a stored fit. Return None if it was made with another RECIPE or encoder."""
        with np.load(io.BytesIO(packed)) as archive:
            arrays = dict(archive)
        fields = json.loads(arrays["fields"].tobytes())
        if (fields.pop("recipe"), fields["encoder"]) != (RECIPE, encoder):
            return None

        def argument_model(it: dict[str, Any]) -> ArgumentModel:
            tagger = it["tagger"] and Tagger(arrays[it["tagger"][0]].tobytes(), arrays.get(it["tagger"][1]))
            choices = {name: Chooser(classes, arrays[key]) for name, (classes, key) in it["choices"].items()}
            sets = {"words": set(it["words"]), "frames": [set(frame) for frame in it["frames"]]}
            it.update(sets, tagger=tagger, choices=choices)
            return ArgumentModel(**it)

        labels = fields["labels"] and Chooser(fields["labels"][0], arrays[fields["labels"][1]])
        return cls(
            **fields
            | {
                "labels": labels,
                "argument_models": {key: argument_model(it) for key, it in fields["argument_models"].items()},
            }
        )


def fitted(
    examples: Mapping[int, Demonstration], encode: Callable[[str], Encoded], old: Fit | None
) -> tuple[Chooser | None, dict[str, ArgumentModel]]:
    """Train on `examples`, keyed by turn. Reuse each `old` argument model whose examples barely changed."""
    texts = {turn: encode(example.text) for turn, example in examples.items()}
    if not texts:
        return None, {}
    argument_models = {}
    for label in {example.label for example in examples.values()} - {MODELS_OWN}:
        basis = [turn for turn, example in examples.items() if example.label == label]
        argument_model = old.argument_models.get(label) if old else None
        if not argument_model or not _still_serves(argument_model.basis, basis):
            argument_model = ArgumentModel.fitted([(examples[turn], texts[turn]) for turn in basis], basis)
        argument_models[label] = argument_model
    return Chooser.fitted(
        [text.row for text in texts.values()], [it.label for it in examples.values()]
    ), argument_models


def _still_serves(then: Sequence[int], now: Sequence[int]) -> bool:
    """Whether a model can be reused: few examples are new, and any that left aged out and were not erased."""
    gone, new = set(then) - set(now), set(now) - set(then)
    aged_out = len(gone) <= len(new) and all(turn < now[0] for turn in gone)
    return aged_out and len(new) <= GROWTH * len(then)
