"""A digest of all that a fit reads. It is saved with the weights, so a test can tell when they are stale."""

import re
from hashlib import sha256
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = {
    "reader": ("clauses", "crisis", "profile", "routes", "topics", "variation.toml"),
    "answering": ("answers",),
}
"""For each network, which is fitted by the module of its name, what it reads in `corpus/`."""

_IMPORT = re.compile(r"^ *from (?:kaiverse\.(?=language\.)|(?=fitting\.))([\w.]+) import", re.MULTILINE)
_BUNDLED = re.compile(r'bundled\("kaiverse.language", "(.+?)"\)')


def weights_path(network: str, root: Path = ROOT) -> Path:
    return root / "language" / "data" / f"{network}.npz"


def sources(network: str, root: Path = ROOT) -> set[Path]:
    """The examples, the fitting code, the modules of `language/` that it imports, and their word lists."""
    found: set[Path] = set()
    for path in (root / "fitting" / "corpus" / name for name in EXAMPLES[network]):
        found |= {it for it in (path, *path.rglob("*")) if it.suffix in (".txt", ".toml")}
    waiting = [root / "fitting" / f"{network}.py"]
    while waiting:
        if (path := waiting.pop()) not in found:
            code = path.read_text("utf-8")
            found |= {path, *(root / "language" / "data" / name for name in _BUNDLED.findall(code))}
            waiting += [root / f"{module.replace('.', '/')}.py" for module in _IMPORT.findall(code)]
    return found


def digest(network: str, root: Path = ROOT) -> str:
    texts = {it.relative_to(root).as_posix(): it.read_text("utf-8") for it in sources(network, root)}
    return sha256(ascii(sorted(texts.items())).encode()).hexdigest()


def is_stale(network: str, root: Path = ROOT) -> bool:
    if not weights_path(network, root).exists():
        return True
    with np.load(weights_path(network, root)) as arrays:
        return bool(arrays["digest"].tobytes().decode() != digest(network, root))
