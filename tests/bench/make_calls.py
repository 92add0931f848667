"""make_calls.py FUNCTIONS PSTATS CALLGRIND: writes one call graph in both formats.

Each function has 20 lines, and up to four callers that share its cost equally.
"""

import marshal
import random
import sys

count = int(sys.argv[1])
rng = random.Random(1)
lines = [[int(rng.paretovariate(1.2) * 100) for _ in range(20)] for _ in range(count)]
callers = [{rng.randrange(number // 4, number) for _ in range(4)} if number else set() for number in range(count)]
totals = [sum(costs) for costs in lines]
calls: list[list[tuple[int, int]]] = [[] for _ in range(count)]
for callee in reversed(range(count)):
    for caller in callers[callee]:
        share = totals[callee] // len(callers[callee])
        totals[caller] += share
        calls[caller].append((callee, share))


def key(number: int) -> tuple[str, int, str]:
    return f"/app/module{number // 20}.py", 1 + 25 * (number % 20), f"function{number}"


def row(number: int, parts: int, calls: int) -> tuple[int, int, float, float]:
    return calls, calls, sum(lines[number]) / parts / 1e6, totals[number] / parts / 1e6


with open(sys.argv[2], "wb") as file:
    edges = [{key(caller): row(number, len(own), 1) for caller in own} for number, own in enumerate(callers)]
    marshal.dump({key(number): (*row(number, 1, len(own) or 1), own) for number, own in enumerate(edges)}, file)

with open(sys.argv[3], "w") as text:
    text.write("# callgrind format\nversion: 1\npositions: line\nevents: Ir\n\n")
    for number in range(count):
        path, first, name = key(number)
        text.write(f"fl={path}\nfn={name}\n")
        text.writelines(f"{first + line} {cost}\n" for line, cost in enumerate(lines[number]))
        for callee, share in calls[number]:
            text.write("cfi={0}\ncfn={2}\ncalls=1 {1}\n".format(*key(callee)) + f"{first} {share}\n")
