#!/usr/bin/env python3
"""Writes a MonetDB trace in the JSON of 2020 to 2022, and FILE.expected.json beside it.

    make_queries.py SHAPE SIZE FILE

plans    Queries that each run one chain of operators on 8 to 32 parts of a table, on 8 workers. SIZE is in bytes, as in 500MB.
"""
import heapq
import random
from typing import Iterator, TextIO

from sizes import run

WORKERS = 8
HEARTBEAT = 50_000
EPOCH = 1_700_000_000_000_000
# An operator, its usual microseconds, and its algorithm.
CHAIN: list[tuple[str, int, str]] = [
    ("sql.tid", 10, ""), ("sql.bind", 15, ""), ("algebra.thetaselect", 4000, "select: fullscan v < vh"),
    ("algebra.projection", 1500, ""), ("language.pass", 5, ""), ("algebra.join", 9000, "hashjoin using existing hash"),
    ("batcalc.*", 900, ""), ("group.groupdone", 2500, ""), ("aggr.subsum", 700, ""), ("mat.packIncrement", 40, ""),
]

rng = random.Random(1)
Event = tuple[int, str]


def column(side: str, place: int, variable: int, rows: int) -> str:
    return (
        f'{{"{side}":{place},"var":"X_{variable}","type":"bat[:int]","mode":"transient","sorted":0,"revsorted":0,"nonil":1,"nil":0,'
        f'"key":0,"file":"tmp_{variable:o}","width":4,"bid":{variable},"count":{rows},"size":{4 * rows},"eol":{variable + 3}}}'
    )


def instruction(tag: int, pc: int, thread: int, operator: str, times: tuple[int, int], rest: str) -> Iterator[Event]:
    module, function = operator.split(".")
    for state, time in zip(("start", "done"), times):
        yield time, (
            f'{{"version":"11.41.14","user":0,"clk":{EPOCH + time},"mclk":{time},"thread":{thread},"program":"user.main","pc":{pc},'
            f'"tag":{tag},"module":"{module}","function":"{function}","state":"{state}","usec":{time - times[0]},{rest}}}\n'
        )


def query(tag: int, start: int) -> list[Event]:
    sql = f"select region, sum(price * qty) from sales where day < {tag} group by region;"
    define = f'"args":[{{"ret":0,"var":"X_1","type":"void"}},{{"arg":1,"var":"X_2","type":"str","const":1,"value":"{sql}"}}]'
    events = list(instruction(tag, 1, 1, "querylog.define", (start + 10, start + 30), define))
    free, pc = [(start + 50, 2 + worker) for worker in range(WORKERS)], 2
    for _ in range(rng.randrange(8, 33)):
        (time, worker), rows = heapq.heappop(free), rng.randrange(10**6)
        for operator, usual, algorithm in CHAIN:
            pc, end = pc + 1, time + rng.randrange(usual // 2, 2 * usual)
            args = [column("ret", 0, pc, rows), column("arg", 1, pc - 1, rows), column("arg", 2, pc - 2, rows)]
            rest = f'"algorithm":"{algorithm}",' * bool(algorithm) + f'"args":[{",".join(args)}]'
            events += instruction(tag, pc, worker, operator, (time, end), rest)
            time = end + rng.randrange(5, 20)
        heapq.heappush(free, (time, worker))
    end = max(free)[0]
    events += instruction(tag, 2, 1, "language.dataflow", (start + 40, end), '"args":[]')
    events += instruction(tag, 0, 1, "user.main", (start, end + 10), '"operator":"function","args":[]')
    for time in range(start - start % HEARTBEAT + HEARTBEAT, end, HEARTBEAT):
        loads = ",".join(f"{rng.random():.2f}" for _ in range(WORKERS))
        events.append((time, f'{{"clk":{EPOCH + time},"rss":{rng.randrange(900, 999)},"inblock":64,"state":"ping","cpuload":[{loads}]}}\n'))
    return sorted(events)


def write(out: TextIO, _: str, size: int) -> dict[str, int]:
    written = slices = tag = time = 0
    while written < size:
        tag += 1
        events = query(tag, time + 1000)
        text, time = "".join(event[1] for event in events), events[-1][0]
        written, slices = written + out.write(text), slices + text.count('"state":"done"')
    return {"slices": slices}


run(write)
