#!/usr/bin/env python3
"""Writes a Perfetto protobuf trace as its SDK would, and FILE.expected.json beside it.

    make_packets.py SHAPE SIZE FILE

sdk    Nested slices on 16 threads, with interned names and times in steps. A sixth have args, and there are instants, counters
       and flows. The same few megabytes of events repeat, each time after the state is cleared. SIZE is in bytes, as in 500MB.
"""
import json
import random
import struct
import sys
from collections import Counter

from sizes import amount

THREADS = 16
NAMES = 400
ROUND_NS = 1_000_000_000
OWN_CLOCK, BOOTTIME = 64, 6
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4

rng = random.Random(1)


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields: tuple[int, int | str | bytes]) -> bytes:
    def field(number: int, value: int | str | bytes) -> bytes:
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        contents = value.encode() if isinstance(value, str) else value
        return varint(number << 3 | 2) + varint(len(contents)) + contents

    return b"".join(field(*it) for it in fields)


def packet(thread: int, *fields: tuple[int, int | str | bytes]) -> bytes:
    return message((1, message(*fields, (10, 2 + thread))))


def opening(thread: int, time: int) -> bytes:
    """Clears a thread's sequence, and sets its clock, its tracks and its names."""
    pid = 100 + thread // 4
    clocks = message((1, message((1, BOOTTIME), (2, time))), (1, message((1, OWN_CLOCK), (2, time), (3, 1))))
    defaults = message((58, OWN_CLOCK), (11, message((11, 1000 + thread))))
    names = [(2, message((1, 1 + it), (2, f"engine::stage_{it}"))) for it in range(NAMES)]
    keys = [(3, message((1, 1), (2, "rows"))), (3, message((1, 2), (2, "table"))), (1, message((1, 1), (2, "engine")))]
    tracks = [
        message((1, pid), (3, message((1, pid), (6, f"service {pid}")))),
        message((1, 1000 + thread), (4, message((1, pid), (2, 1000 + thread), (5, f"worker {thread}")))),
        message((1, 2000 + thread), (5, pid), (2, f"queue {thread}"), (8, b"")),
    ]
    first = [packet(thread, (6, clocks), (59, defaults), (13, 1)), packet(thread, (12, message(*names, *keys)), (13, 2))]
    return b"".join(first + [packet(thread, (60, track)) for track in tracks])


def events(thread: int, totals: Counter[str]) -> bytes:
    out: list[bytes] = []
    starts: list[int] = []
    time = 0

    def add(*fields: tuple[int, int | str | bytes], flow: bytes = b"") -> None:
        nonlocal time
        step = rng.randrange(200, 60_000)
        time += step
        out.append(packet(thread, (8, step), (11, message(*fields) + flow), (13, 2)))

    def flow(number: int, owner: int) -> bytes:
        return varint(number << 3 | 1) + struct.pack("<Q", 1 + owner)

    add((9, INSTANT), (3, 1), (10, 1), flow=flow(47, thread))
    while starts or time < 0.9 * ROUND_NS:
        choice = rng.random()
        if time < 0.9 * ROUND_NS and choice < 0.04:
            is_counter = choice < 0.02
            add(*([(9, COUNTER), (11, 2000 + thread), (30, rng.randrange(500))] if is_counter else [(9, INSTANT), (3, 1), (10, 2)]))
            totals["counter_samples" if is_counter else "instants"] += 1
        elif time < 0.9 * ROUND_NS and choice > len(starts) / 10:
            args = [(4, message((1, 1), (4, rng.randrange(10**6)))), (4, message((1, 2), (6, f"orders_{rng.randrange(50)}")))]
            add((9, BEGIN), (3, 1), (10, 1 + 40 * len(starts) + rng.randrange(4)), *(args if rng.random() < 1 / 6 else []))
            starts.append(time)
        elif starts:
            add((9, END))
            totals.update(slices=1, slice_dur_ns=time - starts.pop())
    add((9, INSTANT), (3, 1), (10, 1), flow=flow(48, (thread + 1) % THREADS))
    totals.update(instants=2, flows=1)
    return b"".join(out)


def main() -> None:
    _, size, path = sys.argv[1:]
    wanted, rounds, totals = amount(size), 0, Counter[str]()
    bodies = [events(thread, totals) for thread in range(THREADS)]
    with open(path, "wb") as out:
        while out.tell() < wanted:
            rounds += 1
            for thread, body in enumerate(bodies):
                out.write(opening(thread, rounds * ROUND_NS) + body)
    with open(f"{path}.expected.json", "w") as out:
        json.dump({key: rounds * total for key, total in totals.items()}, out)


main()
