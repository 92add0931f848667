#!/usr/bin/env python3
"""Writes the text of ftrace as Android records it, and FILE.expected.json beside it.

    make_ftrace.py SHAPE SIZE FILE

android  240 threads of 30 processes on 8 CPUs: switches, wakeups, interrupts, frequencies, and atrace's slices and
         counters. SIZE is in bytes, as in 1GB.
"""
import heapq
import random
from typing import TextIO

from sizes import run

CPUS, THREADS_PER_CPU = 8, 30
SLICES = [f"{verb}{noun}" for verb in "draw measure layout bind dequeue queue flush".split() for noun in "Frame View Buffer Layer Texture".split()]
HEADER = """# tracer: nop
#
#           TASK-PID     TGID   CPU#  ||||    TIMESTAMP  FUNCTION
#              | |         |      |   ||||       |         |
"""

rng = random.Random(1)


def task(cpu: int, place: int | None) -> tuple[str, int, int, str]:
    """The name, tid, pid and start of the header of a thread, or of the idle task."""
    if place is None:
        return f"swapper/{cpu}", 0, 0, f"{'<idle>':>16}-{0:<7} (-------) [{cpu:03}]"
    name, pid = f"Worker{cpu}_{place}", 1000 + 100 * place
    return name, pid + cpu, pid, f"{name:>16}-{pid + cpu:<7} ({pid:7}) [{cpu:03}]"


def write(out: TextIO, _: str, size: int) -> dict[str, int]:
    tasks = [[task(cpu, place) for place in [None, *range(THREADS_PER_CPU)]] for cpu in range(CPUS)]
    running, clocks = [0] * CPUS, [5000 * 10**6] * CPUS
    written, switches, pending = out.write(HEADER), 0, list[tuple[int, str]]()
    while written < size:
        cpu = clocks.index(min(clocks))
        time, own = clocks[cpu], running[cpu]
        while pending and pending[0][0] <= time:
            written += out.write(heapq.heappop(pending)[1])
        other = 0 if own and rng.random() < 0.3 else 1 + (own + rng.randrange(5)) % THREADS_PER_CPU
        (name, tid, pid, header), (next_name, next_tid, *_rest) = tasks[cpu][own], tasks[cpu][other]

        def add(flags: str, event: str) -> None:
            nonlocal time
            time += 2 + int(60 * rng.random())
            heapq.heappush(pending, (time, f"{header} {flags} {time // 10**6:5}.{time % 10**6:06}: {event}\n"))

        choice = rng.random()
        if own == 0:
            add("d.h1", "irq_handler_entry: irq=11 name=arch_timer")
        elif choice < 0.4:
            depth = 1 + int(7 * choice)
            for _level in range(depth):
                add("....", f"tracing_mark_write: B|{pid}|{rng.choice(SLICES)}")
            for _level in range(depth):
                add("....", f"tracing_mark_write: E|{pid}")
        elif choice < 0.45:
            add("....", f"tracing_mark_write: C|{pid}|pendingFrames|{rng.randrange(4)}")
        elif choice < 0.48:
            add("....", f"cpu_frequency: state={300_000 * rng.randrange(1, 9)} cpu_id={cpu}")
        if other:
            for event in ("sched_waking", "sched_wakeup"):
                add("d..3" if own else "d.h3", f"{event}: comm={next_name} pid={next_tid} prio=120 target_cpu={cpu:03}")
        if own == 0:
            add("d.h1", "irq_handler_exit: irq=11 ret=handled")
        add("d..2", f"sched_switch: prev_comm={name} prev_pid={tid} prev_prio=120 prev_state={'S' if own else 'R'}"
                    f" ==> next_comm={next_name} next_pid={next_tid} next_prio=120")
        running[cpu], clocks[cpu], switches = other, time, switches + 1
    out.writelines(line for _time, line in sorted(pending))
    return {"switches": switches}


run(write)
