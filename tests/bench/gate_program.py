"""Does ten kinds of work, and writes the elapsed time of each call as Trace Event JSON.

    gate_program.py SLOWDOWN FILE

`tokenize` takes about a tenth of the time, and does SLOWDOWN times its usual work.
"""

import hashlib
import json
import re
import sys
import time
import zlib
from collections.abc import Callable

RECORDS = [{"id": number, "name": f"item {number * 7919 % 1009}", "tags": ["a", "b"]} for number in range(100)]
TEXT = json.dumps(RECORDS)
BYTES = TEXT.encode()
WORDS = TEXT.split()

# Each with its repetitions in a call.
STEPS: dict[str, tuple[Callable[[], object], int]] = {
    "tokenize": (lambda: re.findall(r"\w+", TEXT[:600]), 20),
    "decode": (lambda: json.loads(TEXT), 12),
    "encode": (lambda: json.dumps(RECORDS), 8),
    "compress": (lambda: zlib.compress(BYTES), 8),
    "hash": (lambda: hashlib.sha512(BYTES).digest(), 20),
    "sort": (lambda: sorted(WORDS), 6),
    "index": (lambda: {word: len(word) for word in WORDS}, 6),
    "format": (lambda: [f"{record['id']:5} {record['name']}" for record in RECORDS], 6),
    "sum": (lambda: sum(byte * byte for byte in BYTES), 2),
    "split": (lambda: TEXT.upper().split(","), 6),
}


def main(slowdown: float, path: str) -> None:
    events = []
    for _ in range(20):
        for name, (work, count) in STEPS.items():
            start = time.perf_counter_ns()
            for _ in range(round(count * slowdown) if name == "tokenize" else count):
                work()
            duration = time.perf_counter_ns() - start
            events.append({"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": start / 1e3, "dur": duration / 1e3})
    with open(path, "w") as file:
        json.dump(events, file)


main(float(sys.argv[1]), sys.argv[2])
