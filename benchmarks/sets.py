"""The public conversations that benchmarks run on."""

import sys
from pathlib import Path

SETS = {"star": ["star/test.jsonl.gz"], "maia_en": ["maia_en/train.jsonl.gz", "maia_en/dev.jsonl.gz"]}


def find_sets(data: Path) -> dict[str, list[Path]]:
    found = {name: [data / file for file in files] for name, files in SETS.items()}
    if missing := [str(path) for paths in found.values() for path in paths if not path.exists()]:
        sys.exit(f"missing {', '.join(missing)}; name the data folder with DATA=")
    return found
