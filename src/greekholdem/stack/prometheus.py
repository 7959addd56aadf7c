"""A Prometheus of the stack's own, on loopback, with the alerts that a deployment has."""

import json
from collections.abc import Mapping
from functools import partial
from importlib.resources import files
from pathlib import Path

from greekholdem.stack import conda
from greekholdem.stack.binaries import on_path, server_environment
from greekholdem.stack.child import Child, Command
from greekholdem.stack.files import write_private
from greekholdem.stack.ports import HOST
from greekholdem.stack.services import answers_http, metrics_port
from greekholdem.stack.supervisor import Program

DOWNLOADED_MAJOR = 2
INTERVAL = "5s"
SCRAPE_TIMEOUT = "3s"
RETENTION = "7d"


async def find_prometheus() -> Path:
    if found := on_path("prometheus"):
        return found[0]
    return await conda.installed("prometheus", str(DOWNLOADED_MAJOR)) / "prometheus"


def prepare_prometheus(
    server: Path, folder: Path, ports: Mapping[str, int], kinds: Mapping[str, str]
) -> Program:
    """Write its configuration, to scrape each service process that `kinds` names."""
    targets = [
        {
            "targets": [f"{HOST}:{ports[metrics_port(name)]}"],
            "labels": {"service": kind, "instance": name},
        }
        for name, kind in kinds.items()
    ]
    config = {
        "global": {
            "scrape_interval": INTERVAL,
            "scrape_timeout": SCRAPE_TIMEOUT,
            "evaluation_interval": INTERVAL,
        },
        "rule_files": ["alerts.yml"],
        "scrape_configs": [{"job_name": "greekholdem", "static_configs": targets}],
    }
    folder.mkdir(mode=0o700, exist_ok=True)
    write_private(folder / "prometheus.yml", json.dumps(config, indent=2).encode())  # JSON is YAML.
    write_private(folder / "alerts.yml", (files("greekholdem.stack") / "alerts.yml").read_bytes())
    address = f"{HOST}:{ports['prometheus']}"
    flags = [
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        f"--storage.tsdb.retention.time={RETENTION}",
        f"--web.listen-address={address}",
        "--web.cors.origin=none",  # By default, any site's page could read it.
    ]
    launch = partial(Child, Command([server, *flags], server_environment(), folder))
    ready = partial(answers_http, address, "/-/ready")
    return Program("prometheus", "prometheus", address, launch, ready)
