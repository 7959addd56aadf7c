"""An alert's way from a real room, through Prometheus and Alertmanager as deploy/ sets them up."""

import json
import shutil
import threading
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from playwright.async_api import expect

from greekholdem.stack.child import Child, Command
from greekholdem.stack.services import answers_http
from greekholdem.stack.supervisor import Program, Supervised
from tests.support.manual import ROOT
from tests.support.production import program
from tests.support.programs import needed
from tests.support.servers import free_port
from tests.support.stack import eventually
from tests.support.wrong_balance import wrong_balance


@contextmanager
def inbox():
    """Gives its URL, and the path and body of all that has been posted there."""
    posted = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            posted.append((self.path, json.loads(body)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"ok")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", posted
        finally:
            server.shutdown()


@contextmanager
def edited(file):
    config = yaml.safe_load(file.read_text())
    yield config
    file.write_text(yaml.safe_dump(config))


@pytest.fixture
async def posted(room, tmp_path):
    """What the receivers are sent. Only the addresses differ from those in deploy/."""
    programs = {
        "alertmanager": [
            needed("prometheus-alertmanager", "alertmanager"),
            "--storage.path=data",
            "--cluster.listen-address=",
        ],
        "prometheus": [
            needed("prometheus"),
            "--storage.tsdb.path=data",
            "--enable-feature=expand-external-labels",  # Compose's version does so unasked.
        ],
    }
    async with AsyncExitStack() as exits:
        url, received = exits.enter_context(inbox())
        addresses = {name: f"127.0.0.1:{exits.enter_context(free_port())}" for name in programs}
        for name in programs:
            shutil.copytree(ROOT / "deploy" / name, tmp_path / name)
        with edited(tmp_path / "alertmanager/alertmanager.yml") as config:
            for receiver in config["receivers"]:
                receiver["webhook_configs"] = [{"url": f"{url}/{receiver['name']}/webhook"}]
                receiver["slack_configs"] = [{"api_url": f"{url}/{receiver['name']}/slack"}]
        with edited(tmp_path / "prometheus/prometheus.yml") as config:
            (alertmanager,) = config["alerting"]["alertmanagers"][0]["static_configs"]
            alertmanager["targets"] = [addresses["alertmanager"]]
            running = room.stack.running
            for group in config["scrape_configs"][0]["static_configs"]:
                own = (p for p in running.processes if p.kind == group["labels"]["service"])
                group["targets"] = [process.metrics_url.split("/")[2] for process in own]
        for name, argv in programs.items():
            argv += [f"--config.file={name}.yml", f"--web.listen-address={addresses[name]}"]
            launch = partial(Child, Command(argv, {"WEB_URL": running.web_url}, tmp_path / name))
            ready = partial(answers_http, addresses[name], "/-/ready")
            server = Program(name, name, addresses[name], launch, ready)
            await exits.enter_async_context(Supervised(server, tmp_path))
        yield received


async def test_a_wrong_balance_reaches_whoever_is_on_call_with_a_link_that_opens(
    console, room, posted
):
    def sent_to(wanted):
        ours = (body for path, body in posted if path == wanted)
        return next((body for body in ours if "LedgerDifference" in json.dumps(body)), None)

    async with wrong_balance(room, 500):
        await room.reconcile()
        (alert,) = (await eventually(partial(sent_to, "/on-call/webhook")))["alerts"]
        (message,) = (await eventually(partial(sent_to, "/on-call/slack")))["attachments"]
    link = alert["annotations"]["runbook_url"]
    assert link == f"{room.stack.running.web_url}/console/runbook/LedgerDifference"
    assert message["text"].strip() == f"The books do not balance. <{link}|What to do>"
    await console.goto(link)
    await expect(console.locator(".runbook")).to_contain_text("Pause those tables")


@pytest.mark.parametrize(
    ("severity", "receiver"), [("critical", "on-call"), ("warning", "warnings")]
)
async def test_an_alert_is_routed_by_its_severity(severity, receiver):
    config = f"--config.file={ROOT}/deploy/alertmanager/alertmanager.yml"
    routed = await program(
        needed("amtool"), "config", "routes", "test", config, f"severity={severity}"
    )
    assert routed.strip() == receiver
