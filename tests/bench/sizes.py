"""What the generators share."""
import json
import sys
from typing import Callable, TextIO


def amount(size: str) -> int:
    """As in 500MB or 1M."""
    digits = size.rstrip("GMkB")
    return int(digits) * {"G": 10**9, "M": 10**6, "k": 10**3}[size[len(digits)]]


def run(write: Callable[[TextIO, str, int], dict[str, int]]) -> None:
    """Takes SHAPE SIZE FILE from the command line. The totals that `write` returns go to FILE.expected.json."""
    shape, size, path = sys.argv[1:]
    with open(path, "w") as out:
        totals = write(out, shape, amount(size))
    with open(f"{path}.expected.json", "w") as out:
        json.dump(totals, out)
