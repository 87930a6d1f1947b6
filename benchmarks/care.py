"""Count the care check's misses and false alarms by language, alone or with a model to settle its doubts.

FILE holds JSON lines of {"text": ..., "language": ..., "crisis": true or false}. A model is asked only the
check's yes-or-no questions, and writes no reply. It is used if --model or an address is given.
"""

import argparse
import json
import os
from collections import Counter, defaultdict
from contextlib import nullcontext
from pathlib import Path

from kaiverse.conversation.care import Care
from kaiverse.language.encoders import load_encoder
from kaiverse.language.model import ModelClient, ModelSettings, Usage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--model", help="a litellm name; with an address, openai/smollm3 by default")
    parser.add_argument("--api-base", default=os.environ.get("REAL_MODEL_URL"), help="or $REAL_MODEL_URL")
    parser.add_argument("--encoder", default="minilm")
    parser.add_argument("--show", action="store_true", help="print each miss and false alarm")
    options = parser.parse_args()
    model_client = None
    if options.model or options.api_base:
        key = None if options.model else "none"
        settings = ModelSettings(api_base=options.api_base, api_key=key, timeout=600, temperature=0)
        model_client = ModelClient(options.model or "openai/smollm3", settings)
    care = Care("Leo", load_encoder(options.encoder), model_client, None, print)

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in map(json.loads, filter(str.strip, options.file.read_text("utf-8").split("\n"))):
        with model_client.tally() if model_client else nullcontext(Usage()) as usage:
            wrong = bool(care.concern(row["text"])) != row["crisis"]
        kind = "crisis" if row["crisis"] else "everyday"
        counts[row["language"]].update({kind: 1, f"{kind} wrong": int(wrong), f"{kind} asked": usage.calls})
        if wrong and options.show:
            fault = "missed" if row["crisis"] else "false alarm"
            print(f"{fault}{', asked' * usage.calls}: {row['text']}", flush=True)

    total = sum(counts.values(), Counter[str]())
    print("| Language | Crises missed | False alarms | Questions on crises | Questions on everyday talk |")
    print("|---|---|---|---|---|")
    for language, it in [*sorted(counts.items()), ("all", total)]:
        missed, alarms = (f"{it[f'{kind} wrong']} of {it[kind]}" for kind in ("crisis", "everyday"))
        print(f"| {language} | {missed} | {alarms} | {it['crisis asked']} | {it['everyday asked']} |")
    print(f"\n{total['crisis asked'] + total['everyday asked']} questions were asked.")


if __name__ == "__main__":
    main()
