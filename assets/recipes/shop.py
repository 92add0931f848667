"""Five services in one process, traced with OpenTelemetry. Sleeps stand for their work.

/orders queries each order by itself, /checkout calls three services one after another, and /search sometimes misses its
cache. python3 shop.py [fixed] writes one OTLP export request to standard output.
"""

import contextvars
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer

IS_FIXED = len(sys.argv) > 1
EXPORTER = InMemorySpanExporter()


def tracer(service: str) -> Tracer:
    provider = TracerProvider(resource=Resource({"service.name": service}))
    provider.add_span_processor(SimpleSpanProcessor(EXPORTER))
    return provider.get_tracer("shop")


TRACERS = {name: tracer(name) for name in ("frontend", "orders", "stock", "tax", "shipping")}


def span(service: str, name: str, kind: SpanKind, **attributes: str) -> AbstractContextManager[Span]:
    dotted = {key.replace("_", "."): value for key, value in attributes.items()}
    return TRACERS[service].start_as_current_span(name, kind=kind, attributes=dotted)


def work(milliseconds: float) -> None:
    time.sleep(milliseconds * random.uniform(0.9, 1.1) / 1000)


def query(service: str, text: str, milliseconds: float) -> None:
    with span(service, "SELECT", SpanKind.CLIENT, db_system_name="postgresql", db_query_text=text):
        work(milliseconds)


def orders(number: int) -> None:
    with span("frontend", "GET", SpanKind.CLIENT, url_full=f"http://orders/users/{number}/orders"):
        with span("orders", "list_orders", SpanKind.SERVER):
            query("orders", f"SELECT id FROM orders WHERE user_id = {number}", 4)
            ids = [str(100 * number + order) for order in range(24)]
            for condition in [f"IN ({', '.join(ids)})"] if IS_FIXED else [f"= {id}" for id in ids]:
                query("orders", f"SELECT * FROM items WHERE order_id {condition}", 7)


def quote(service: str, number: int) -> None:
    with span("frontend", "POST", SpanKind.CLIENT, url_full=f"http://{service}/quotes/{number}"):
        with span(service, "POST /quotes/{id}", SpanKind.SERVER) as server:
            work(60)
            if service == "shipping" and number == 17:
                server.set_status(StatusCode.ERROR, "no carrier for this address")


def checkout(number: int) -> None:
    with ThreadPoolExecutor(3 if IS_FIXED else 1) as pool:
        for service in ("stock", "tax", "shipping"):
            pool.submit(contextvars.copy_context().run, quote, service, number)


def search(number: int) -> None:
    query("frontend", f"SELECT * FROM products WHERE name LIKE 'p{number}%'", 12)
    if number % 40 == 39 and not IS_FIXED:
        with span("frontend", "rebuild_cache", SpanKind.INTERNAL):
            work(400)


def request(number: int) -> None:
    name, handle = [("GET /orders", orders), ("POST /checkout", checkout), *[("GET /search", search)] * 6][number % 8]
    with span("frontend", name, SpanKind.SERVER):
        handle(number)


with ThreadPoolExecutor(6) as requests:
    list(requests.map(request, range(96)))
sys.stdout.buffer.write(encode_spans(EXPORTER.get_finished_spans()).SerializeToString())
