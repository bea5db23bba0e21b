import queue
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.stage import CONTENT, METADATA, NONCE, get, request


def samples(worker):
    families = text_string_to_metric_families(get(worker, "/metrics")[1])
    return {
        (sample.name.removeprefix("ibex_formatter_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_count_what_happened(stage):
    idle = stage.worker()
    series = set(samples(idle))
    assert idle.stop() == 0
    stage.send(request(tools=["\ud83d"]))
    stage.channel.basic_nack(stage.channel.basic_get(stage.queue)[0].delivery_tag)
    stage.send(b"{")
    stage.send(request(), reply_to="nowhere")
    worker = stage.worker()
    for event in ("request.formatted", "request.refused", "request.dead_lettered"):
        worker.wait_for(event)
    stage.channel.queue_delete(stage.queue)
    worker.wait_for("worker.ready", 2)

    counted = samples(worker)
    expected = {
        ("requests_total", "", "ok"): 1,
        ("requests_total", "invalid_json", "error"): 1,
        ("requests_total", "", "dead_lettered"): 1,
        ("warnings_total", "broken_unicode"): 1,
        ("dead_letters_total", "reply_unroutable"): 1,
        ("redeliveries_total",): 1,
        ("request_duration_seconds_count",): 3,
        ("request_size_bytes_count",): 3,
        ("reply_size_bytes_count",): 2,
        ("in_flight",): 0,
        ("ready",): 1,
    }
    assert {name: counted[name] for name in expected} == expected
    assert counted["reconnects_total",] >= 1
    assert set(counted) == series, "no request may add a series"
    alerted = re.findall(r"ibex_formatter_(\w+)", Path("deploy/alerts.yml").read_text())
    only_after_a_fault = {"node_left_timestamp_seconds"}
    assert set(alerted) - {name for name, *_ in series} == only_after_a_fault


def test_an_idle_worker_is_healthy_and_has_each_series_that_a_dashboard_may_name(stage):
    worker = stage.worker()
    assert (get(worker, "/healthz")[0], get(worker, "/readyz")[0]) == (200, 200)
    codes = ("invalid_json", "invalid_request", "too_large", "internal_error")
    reasons = ("reply_to_refused", "reply_unroutable", "reply_rejected", "reply_unconfirmed")
    assert samples(worker).keys() >= {
        *[("requests_total", code, "error") for code in codes],
        *[("dead_letters_total", reason) for reason in ("internal_error", *reasons)],
        ("warnings_total", "part_omitted"),
        ("request_duration_seconds_bucket", "0.1"),
        ("request_wait_seconds_bucket", "2.5"),
        ("request_size_bytes_bucket", "1024.0"),
        ("reply_size_bytes_bucket", "1024.0"),
        ("log_lines_dropped_total",),
    }


def test_the_health_command_follows_readiness(stage, proxy):
    worker = stage.worker(amqp_url=proxy.url, ready=False)
    worker.wait_for("broker.unreachable")
    waiting = stage.command("health", http_port=worker.port, http_host="0.0.0.0")
    assert (waiting.returncode, b"cannot reach" in waiting.stdout) == (1, True)
    proxy.listen()
    worker.wait_for("worker.ready")
    assert stage.command("health", http_port=worker.port).returncode == 0
    assert stage.worker(http_port=worker.port, ready=False).wait() == 2
    worker.stop()
    assert stage.command("health", http_port=worker.port).returncode == 1


@pytest.fixture
def collector():
    exports = queue.Queue()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            exports.put(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", exports
        server.shutdown()


def test_one_span_a_request_is_exported_as_the_callers_child(stage, collector):
    endpoint, exports = collector
    worker = stage.worker(OTEL_EXPORTER_OTLP_ENDPOINT=endpoint, OTEL_BSP_SCHEDULE_DELAY=600_000)
    parent = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01", "baggage": "team=a"}
    reply = stage.ask(request(nonce=NONCE), correlation_id=NONCE, headers=parent)
    stage.ask(b"{")
    assert worker.stop() == 0

    export = exports.get_nowait()
    [resource] = ExportTraceServiceRequest.FromString(export).resource_spans
    child, refused = resource.scope_spans[0].spans
    assert (child.trace_id.hex(), child.parent_span_id.hex()) == ("ab" * 16, "cd" * 8)
    assert (child.name, child.kind) == (f"process {stage.queue}", child.SPAN_KIND_CONSUMER)
    own = f"00-{'ab' * 16}-{child.span_id.hex()}-01"
    assert reply.properties.headers.items() >= {"traceparent": own, "baggage": "team=a"}.items()
    attributes = {attribute.key: attribute.value.string_value for attribute in child.attributes}
    assert attributes["messaging.rabbitmq.destination.routing_key"] == stage.queue
    assert (refused.parent_span_id, refused.status.code) == (b"", refused.status.STATUS_CODE_ERROR)
    assert "ibex-context-formatter" in str(resource.resource)
    assert not any(secret.encode() in export for secret in (NONCE, CONTENT, METADATA))


@pytest.mark.parametrize(
    "variable",
    [
        {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"},
        {"OTEL_TRACES_EXPORTER": "zipkin"},
        {"OTEL_BSP_MAX_QUEUE_SIZE": "-1"},
    ],
)
def test_a_tracing_value_that_we_cannot_honour_is_a_warning(stage, collector, variable):
    worker = stage.worker(OTEL_EXPORTER_OTLP_ENDPOINT=collector[0], **variable)
    assert "OTEL_" in worker.wait_for("tracing.off")["cause"]
    assert stage.ask(request()).json["status"] == "ok"


def test_the_start_shows_the_version_and_the_settings_less_secrets(stage):
    worker = stage.worker(
        amqp_url=stage.user(),
        notice=f"{CONTENT} {{nonce}}",
        log_level="info",
        reply_to_pattern="a+",
    )
    line = worker.wait_for("worker.starting")
    assert line["brokers"] == [f"127.0.0.1:{stage.broker.port}/"]
    assert (
        line["settings"].items()
        >= {"prefetch": 64, "notice": "custom", "reply_to_pattern": "a+"}.items()
    )
    assert samples(worker)["build_info", line["version"]] == 1
