#!/usr/bin/env python3
"""Writes the text of `perf script --ns` for threads that wake each other, and FILE.expected.json beside it.

    make_schedule.py SHAPE SIZE FILE

stacks   64 threads on 8 CPUs, with stacks on every event, and CPU samples. SIZE is in bytes, as in 1GB.
relay    16 threads that pass one baton, so that each one's waits take in every switch. SIZE counts switches, as in 1M.
crowd    5,000 threads on 8 CPUs. SIZE counts switches.
"""
import random
from typing import TextIO

from sizes import run

# CPUs, threads on each, the depth of the program's stacks, and how far a thread looks for one to wake.
SHAPES: dict[str, tuple[int, int, int, int]] = {"stacks": (8, 8, 14, 8), "relay": (1, 16, 2, 16), "crowd": (8, 625, 2, 20)}
SAMPLE_PERIOD = 250_000
SLEEP = "__schedule schedule futex_wait_queue __futex_wait futex_wait do_futex __x64_sys_futex do_syscall_64 entry_SYSCALL_64"
WAKE = "try_to_wake_up wake_up_q futex_wake do_futex __x64_sys_futex do_syscall_64 entry_SYSCALL_64"

rng = random.Random(1)


def kernel_frames(names: list[str]) -> str:
    return "".join(f"\tffffffff81{rng.randrange(1 << 24):06x} {name}+0x{rng.randrange(512):x} ([kernel.kallsyms])\n" for name in names)


def frame(function: int, offset: int) -> str:
    return f"\t{0x55b8db900000 + 4096 * function + offset:16x} shop::module{function % 40}::function{function}+0x{offset:x} (/opt/shop/bin/server)\n"


def callers(depth: int) -> list[str]:
    """Stacks that branch off one another, as a program's do."""
    stacks = [frame(0, 16)]
    while len(stacks) < 20_000 // (100 if depth < 4 else 1):
        below = rng.choice(stacks[-200:])
        if below.count("\n") >= rng.randrange(depth, 2 * depth):
            below = stacks[rng.randrange(len(stacks))].split("\n", 1)[1] or stacks[0]
        stacks.append(frame(rng.randrange(1, 3000), 16 * rng.randrange(4)) + below)
    return stacks


def write(out: TextIO, shape: str, size: int) -> dict[str, int]:
    cpus, each, depth, reach = SHAPES[shape]
    has_samples = shape == "stacks"
    sleep, wake = (kernel_frames(names.split()[: None if has_samples else 2]) for names in (SLEEP, WAKE))
    stacks = callers(depth)
    running, clocks = [0] * cpus, [1000 * 10**9] * cpus
    written = switches = samples = 0
    while (written if has_samples else switches) < size:
        cpu = clocks.index(min(clocks))
        own, other = running[cpu], (running[cpu] + rng.choice((-1, 1)) * rng.randrange(1, reach)) % each
        (name, tid), (next_name, next_tid) = ((f"worker-{cpu}-{it}", 1000 + cpu * each + it) for it in (own, other))
        start, end = clocks[cpu], clocks[cpu] + rng.randrange(20_000, 400_000)

        def header(time: int) -> str:
            return f"{name} {tid:5} [{cpu:03}] {time // 10**9}.{time % 10**9:09}:"

        text = ""
        for time in range(start - start % SAMPLE_PERIOD + SAMPLE_PERIOD, end - 5000, SAMPLE_PERIOD) if has_samples else ():
            text += f"{header(time)} {SAMPLE_PERIOD:10} cpu-clock: \n{frame(rng.randrange(3000), rng.randrange(64))}{rng.choice(stacks)}\n"
            samples += 1
        place = rng.choice(stacks[-200:])
        text += (
            f"{header(end - 5000)}       sched:sched_waking: comm={next_name} pid={next_tid} prio=120 target_cpu={cpu:03}\n{wake}{place}\n"
            f"{header(end)}       sched:sched_switch: prev_comm={name} prev_pid={tid} prev_prio=120 prev_state=S"
            f" ==> next_comm={next_name} next_pid={next_tid} next_prio=120\n{sleep}{place}\n"
        )
        written, switches = written + out.write(text), switches + 1
        running[cpu], clocks[cpu] = other, end
    return {"switches": switches, "samples": samples}


run(write)
