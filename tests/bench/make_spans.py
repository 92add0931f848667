#!/usr/bin/env python3
"""Writes OTLP JSON of requests that go through ten services, and FILE.expected.json beside it.

    make_spans.py SHAPE SIZE FILE

lines     As the collector's file exporter writes it: a batch of about 500 spans on each line.
document  The same batches in one document. SIZE is in bytes, as in 500MB.
"""
import random
from collections import Counter, defaultdict
from typing import TextIO

from sizes import run

SERVICES = "gateway cart checkout catalog pricing stock payment shipping email search".split()
TABLES = "orders items users prices stock".split()

rng = random.Random(1)


def attributes(values: dict[str, int | str]) -> str:
    kinds = {int: "intValue", str: "stringValue"}
    return ",".join(f'{{"key":"{key}","value":{{"{kinds[type(value)]}":"{value}"}}}}' for key, value in values.items())


class Batch:
    def __init__(self, totals: Counter[str]) -> None:
        self.spans: dict[int, list[str]] = defaultdict(list)
        self.totals, self.trace = totals, ""

    def span(self, service: int, ids: tuple[str, str], name: str, kind: int, times: tuple[int, int], values: dict[str, int | str]) -> None:
        status = '"code":2,"message":"deadline exceeded"' if rng.random() < 0.01 else ""
        self.spans[service].append(
            f'{{"traceId":"{self.trace}","spanId":"{ids[0]}","parentSpanId":"{ids[1]}","flags":256,"name":"{name}","kind":{kind},'
            f'"startTimeUnixNano":"{times[0]}","endTimeUnixNano":"{times[1]}","attributes":[{attributes(values)}],"status":{{{status}}}}}'
        )
        self.totals["slices"] += 1

    def serve(self, service: int, parent: str, start: int) -> int:
        """Adds a server's span after its children, and returns its end."""
        own, time, key = f"{rng.getrandbits(64):016x}", start + 50_000, rng.randrange(10**6)
        for _ in range(rng.randrange(1, 5)):
            ids, callee = (f"{rng.getrandbits(64):016x}", own), service + rng.randrange(1, 8)
            if callee < len(SERVICES):
                end, host = self.serve(callee, ids[0], time + 200_000) + 200_000, SERVICES[callee]
                self.span(service, ids, "GET", 3, (time, end), {
                    "http.request.method": "GET", "url.full": f"http://{host}:8080/api/{host}/{key}", "server.address": host,
                    "server.port": 8080, "http.response.status_code": 200, "thread.id": 20 + key % 16,
                })
            else:
                end, table = time + int(800_000 * rng.lognormvariate(0, 0.8)), rng.choice(TABLES)
                self.span(service, ids, f"SELECT shop.{table}", 3, (time, end), {
                    "db.system": "postgresql", "db.name": "shop", "db.statement": f"SELECT id, name, updated FROM {table} WHERE id = {key}",
                    "server.address": "postgres", "server.port": 5432, "thread.id": 20 + key % 16,
                })
            time = end + rng.randrange(20_000, 300_000)
        route = f"/api/{SERVICES[service]}"
        self.span(service, (own, parent), f"GET {route}/:id", 2, (start, time), {
            "http.request.method": "GET", "http.route": f"{route}/:id", "url.path": f"{route}/{key}", "url.scheme": "http",
            "http.response.status_code": 200, "client.address": f"10.0.3.{key % 200}", "user_agent.original": "okhttp/4.12.0",
        })
        return time

    def resources(self) -> str:
        def resource(service: int, spans: list[str]) -> str:
            name = SERVICES[service]
            values = attributes({"service.name": name, "service.version": "2.4.1", "host.name": f"{name}-7d9f8", "telemetry.sdk.language": "java"})
            scope = '"scope":{"name":"io.opentelemetry.auto","version":"2.9.0"}'
            return f'{{"resource":{{"attributes":[{values}]}},"scopeSpans":[{{{scope},"spans":[{",".join(spans)}]}}]}}'

        return ",".join(resource(*it) for it in self.spans.items())


def write(out: TextIO, shape: str, size: int) -> dict[str, int]:
    opening, closing = '{"resourceSpans":[', "]}\n"
    written, time, totals = 0, 1_760_000_000 * 10**9, Counter[str]()
    while written < size:
        batch, before = Batch(totals), totals["slices"]
        while totals["slices"] < before + 500:
            batch.trace, time = f"{rng.getrandbits(128):032x}", time + int(rng.expovariate(1 / 20_000_000))
            batch.serve(0, "", time)
        separator = opening if written == 0 else closing + opening if shape == "lines" else ","
        written += out.write(separator + batch.resources())
    out.write(closing)
    return totals


run(write)
