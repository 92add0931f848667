#!/usr/bin/env python3
"""Run a small threaded image pipeline and print its trace. One stage holds a lock for too long."""
import hashlib
import json
import queue
import random
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

IMAGES = 36
events: list[dict[str, object]] = []


class Image(NamedTuple):
    number: int
    width: int
    data: bytes


def now() -> float:
    return time.perf_counter_ns() / 1000


def emit(phase: str, name: str, **fields: object) -> None:
    thread = threading.get_native_id()
    events.append({"ph": phase, "name": name, "cat": "pipeline", "pid": 1, "tid": thread, "ts": now(), **fields})


@contextmanager
def span(name: str, **args: object) -> Iterator[None]:
    emit("B", name, args=args)
    yield
    emit("E", name)


class Stage:
    """Threads that take images from a queue of their own and hand them to the next stage."""

    def __init__(self, name: str, threads: int, work: Callable[[Image], bytes], after: "Stage | None") -> None:
        self.name, self.work, self.after = name, work, after
        self.inbox: queue.Queue[Image] = queue.Queue()
        for number in range(threads):
            threading.Thread(target=self.run, args=(number + 1,), daemon=True).start()

    def put(self, image: Image) -> None:
        with span("hand over"):
            emit("s", f"to {self.name}", id=image.number)
            self.inbox.put(image)
            emit("C", "waiting to", args={self.name: self.inbox.qsize()})

    def run(self, number: int) -> None:
        emit("M", "thread_name", args={"name": f"{self.name} {number}"})
        emit("M", "thread_sort_index", args={"sort_index": ["decode", "resize", "store"].index(self.name) + 1})
        while True:
            image = self.inbox.get()
            emit("C", "waiting to", args={self.name: self.inbox.qsize()})
            size = {"width": image.width, "bytes": len(image.data)}
            with span(self.name, file=f"photo-{image.number:03}.raw", size=size):
                emit("f", f"to {self.name}", id=image.number, bp="e")
                data = self.work(image)
                if self.after:
                    self.after.put(image._replace(data=data))
            if not self.after:
                emit("e", "image", id=image.number)
            self.inbox.task_done()


def decode(image: Image) -> bytes:
    with span("verify checksum"):
        hashlib.pbkdf2_hmac("sha256", image.data, b"salt", 6000)
    with span("inflate"):
        return zlib.decompress(image.data)


def resize(image: Image) -> bytes:
    rows = [image.data[at:at + image.width] for at in range(0, len(image.data), image.width)]
    tiles = []
    for top in range(0, len(rows), 256):
        with span("tile", top=top):
            with span("downsample"):
                tile = b"".join(row[::2] for row in rows[top:top + 256:2])
            with span("compress"):
                tiles.append(zlib.compress(tile, 6))
    return b"".join(tiles)


catalog = threading.Lock()


def store(image: Image) -> bytes:
    with span("wait for catalog lock"):
        catalog.acquire()
    with span("update catalog"):
        if image.number % 12 == 7:
            emit("i", "catalog full", s="t")
            with span("rebuild index"):
                hashlib.pbkdf2_hmac("sha256", image.data, b"index", 150_000)
        with span("write"):
            time.sleep(0.004)
    catalog.release()
    return b""


def main() -> None:
    rng = random.Random(1)
    shades = bytes(value // 16 for value in range(256))
    widths = [rng.choice((512, 768, 1024, 1280)) for _ in range(IMAGES)]
    files = [zlib.compress(rng.randbytes(width * width).translate(shades), 1) for width in widths]
    emit("M", "process_name", args={"name": "thumbnailer"})
    emit("M", "thread_name", args={"name": "main"})
    storing = Stage("store", 2, store, None)
    resizing = Stage("resize", 2, resize, storing)
    decoding = Stage("decode", 1, decode, resizing)
    with span("make thumbnails", images=IMAGES):
        for number, (width, data) in enumerate(zip(widths, files)):
            emit("b", "image", id=number, args={"file": f"photo-{number:03}.raw"})
            with span("receive"):
                time.sleep(0.006 + rng.random() * 0.014)
                decoding.put(Image(number, width, data))
        with span("wait for workers"):
            for stage in (decoding, resizing, storing):
                stage.inbox.join()
    json.dump({"traceEvents": events}, sys.stdout)


if __name__ == "__main__":
    main()
