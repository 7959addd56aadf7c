"""What switches tracing on, and what happens when it cannot be."""

import os
import subprocess
import sys

import pytest
from structlog.testing import capture_logs

from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.tracing.spans import Subject
from greekholdem.runtime.tracing.switch import chosen_exporter, open_tracer

ENDPOINT = {"EXPORTER_OTLP_ENDPOINT": "http://collector:4318"}
# With no settings, each service stops just after its imports.
SWITCHED_OFF = """
import asyncio, contextlib, sys
from greekholdem.cli.main import SetupError, serve
from greekholdem.cli.deployment.services import Service
from greekholdem.runtime.tracing.switch import open_tracer

async def main():
    async with open_tracer("table") as tracer:
        print(tracer, "redis" in sys.modules, [m for m in sys.modules if "opentelemetry" in m])

for service in Service:
    with contextlib.suppress(SetupError):
        serve(service)
asyncio.run(main())
"""


def otel(given):
    return {f"OTEL_{name}": value for name, value in given.items()}


@pytest.fixture
def environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OTEL_", "GREEKHOLDEM_"))]:
        monkeypatch.delenv(name)
    return lambda given: [monkeypatch.setenv(*each) for each in otel(given).items()]


@pytest.mark.parametrize(
    ("given", "exporter"),
    [
        ({"SERVICE_NAME": "room"}, None),
        (ENDPOINT, "http/protobuf"),
        (ENDPOINT | {"SDK_DISABLED": "TRUE"}, None),
        (ENDPOINT | {"TRACES_EXPORTER": "none"}, None),
        (
            ENDPOINT | {"EXPORTER_OTLP_PROTOCOL": "x", "EXPORTER_OTLP_TRACES_PROTOCOL": "gRPC"},
            "grpc",
        ),
        ({"EXPORTER_OTLP_TRACES_ENDPOINT": "https://collector/v1/traces"}, "http/protobuf"),
        ({"TRACES_EXPORTER": "OTLP"}, "http/protobuf"),
        ({"TRACES_EXPORTER": "console"}, "console"),
    ],
)
def test_the_standard_variables_choose_the_exporter(given, exporter):
    assert chosen_exporter(otel(given)) == exporter


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TRACES_EXPORTER", "zipkin"),
        ("EXPORTER_OTLP_PROTOCOL", "http/json"),
        ("EXPORTER_OTLP_ENDPOINT", "collector:4318"),
        ("EXPORTER_OTLP_ENDPOINT", "http://collector:port"),
    ],
)
def test_a_wrong_variable_is_named(name, value):
    with pytest.raises(SetupError, match=f"OTEL_{name} must be"):
        chosen_exporter(otel(ENDPOINT | {name: value}))


async def test_missing_packages_stop_only_a_service_that_names_an_exporter(
    environment, monkeypatch
):
    monkeypatch.delitem(sys.modules, "greekholdem.runtime.tracing.otel", raising=False)
    monkeypatch.setitem(sys.modules, "opentelemetry", None)
    environment(ENDPOINT)
    with capture_logs() as logs:
        async with open_tracer("table") as tracer:
            assert tracer is None
    assert [(e["log_level"], "greekholdem[tracing]" in e["error"]) for e in logs] == [
        ("error", True)
    ]
    environment({"TRACES_EXPORTER": "otlp"})
    with pytest.raises(SetupError, match=r"opentelemetry is missing.*greekholdem\[tracing\]"):
        async with open_tracer("table"):
            pass


async def test_every_process_samples_the_same_share_of_traces(environment):
    sampler = {"TRACES_SAMPLER": "parentbased_traceidratio", "TRACES_SAMPLER_ARG": "'0.25'\r"}
    environment(sampler | {"TRACES_EXPORTER": "console", "BSP_MAX_QUEUE_SIZE": ""})
    hands = [Subject("hand", "table", number) for number in range(1000)]
    async with open_tracer("table") as one, open_tracer("dealer") as other:
        kept = list(filter(one.is_sampled, hands))
        assert kept == list(filter(other.is_sampled, hands))
    assert 200 < len(kept) < 300


def test_switched_off_no_service_imports_opentelemetry(environment, tmp_path):
    environment({"EXPORTER_OTLP_ENDPOINT": ""})
    printed = subprocess.check_output([sys.executable, "-c", SWITCHED_OFF], text=True, cwd=tmp_path)
    assert printed == "None True []\n"
