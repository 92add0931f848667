#!/usr/bin/env python3
"""Writes a processed Firefox profile, and FILE.expected.json beside it.

    make_profile.py SHAPE SIZE FILE

browser  Threads that are sampled each millisecond for two minutes. Each has its own tables of 60,000 stacks, and 40,000
         markers with payloads. The same thread repeats under new ids. SIZE is in bytes, as in 500MB.
"""
import json
import random
from typing import Any, TextIO

from sizes import run

SAMPLES, STACKS, FRAMES, FUNCTIONS, MARKERS = 120_000, 60_000, 12_000, 4000, 40_000
THREADS_PER_PROCESS = 6
MARKER_NAMES = ["Runnable", "DOMEvent", "Styles", "Reflow", "IPC"]

rng = random.Random(1)


def table(length: int, **columns: Any) -> dict[str, Any]:
    """Each column is a function of the row's number."""
    return {name: [cell(row) for row in range(length)] for name, cell in columns.items()} | {"length": length}


def thread() -> dict[str, Any]:
    stack, starts = 0, sorted(rng.uniform(0, SAMPLES) for _ in range(MARKERS))

    def next_stack(_: int) -> int:
        nonlocal stack
        stack = rng.randrange(STACKS) if rng.random() < 0.1 else (stack + rng.randrange(3)) % STACKS
        return stack

    def payload(row: int) -> dict[str, Any]:
        if row % 5 == 1:
            return {"type": "DOMEvent", "eventType": rng.choice(["mousemove", "scroll", "load"]), "latency": rng.random(), "innerWindowID": 4294967297}
        return {"type": "Text", "name": f"Task{rng.randrange(300)} - priority: Normal (4) task: 7f{rng.getrandbits(40):010x}"}

    def caller(row: int) -> int | None:
        return None if row == 0 else row - 1 if row % 12 else rng.randrange(row)

    return {
        "processType": "tab", "processName": "Web Content", "registerTime": 0, "unregisterTime": None,
        "samples": table(SAMPLES, stack=next_stack, time=lambda row: round(row + rng.random() / 5, 6),
                         threadCPUDelta=lambda _: rng.randrange(1000), eventDelay=lambda _: 0) | {"weight": None, "weightType": "samples"},
        "markers": table(MARKERS, data=payload, name=lambda row: FUNCTIONS + row % 5, startTime=lambda row: round(starts[row], 6),
                         endTime=lambda row: round(starts[row] + rng.lognormvariate(-1, 1), 6), phase=lambda _: 1, category=lambda row: row % 3),
        "stackTable": table(STACKS, prefix=caller, frame=lambda _: int(FRAMES * rng.random() ** 2)),
        "frameTable": table(FRAMES, address=lambda row: 4096 + 16 * row, inlineDepth=lambda _: 0, category=lambda row: row % FUNCTIONS % 3,
                            func=lambda row: row % FUNCTIONS, line=lambda _: None, column=lambda _: None),
        "funcTable": table(FUNCTIONS, name=lambda row: row, isJS=lambda _: False, resource=lambda _: 0, fileName=lambda _: None,
                           lineNumber=lambda _: None, columnNumber=lambda _: None),
        "resourceTable": table(1, lib=lambda _: 0, name=lambda _: 0, type=lambda _: 1),
        "stringArray": [f"mozilla::module{it % 60}::Class{it // 8}::Method{it}(nsIFrame*, bool)" for it in range(FUNCTIONS)] + MARKER_NAMES,
    }


def write(out: TextIO, _: str, size: int) -> dict[str, int]:
    categories = [{"name": name, "color": color} for name, color in [("Other", "grey"), ("Layout", "purple"), ("DOM", "blue")]]
    meta = {"interval": 1, "startTime": 1_760_000_000_000, "product": "Firefox", "version": 30, "preprocessedProfileVersion": 55,
            "categories": categories, "markerSchema": [], "sampleUnits": {"time": "ms", "eventDelay": "ms", "threadCPUDelta": "us"}}
    libs = [{"name": "libxul.so", "path": "/usr/lib/firefox/libxul.so", "breakpadId": "0" * 33}]
    body = json.dumps(thread(), separators=(",", ":"))[1:]
    written, threads = out.write(f'{{"meta":{json.dumps(meta)},"libs":{json.dumps(libs)},"threads":['), 0
    while written < size:
        process, place = divmod(threads, THREADS_PER_PROCESS)
        name = f"StyleThread#{place}" if place else "GeckoMain"
        written += out.write(f'{"," * (threads > 0)}{{"name":"{name}","pid":"{1000 + process}","tid":{2000 + threads},{body}')
        threads += 1
    out.write("]}")
    return {"samples": threads * SAMPLES, "slices": threads * MARKERS}


run(write)
