"""The Compose room, whose commands and variables run as plain processes where Docker cannot."""

import json
import os
import re
import shutil
from contextlib import AsyncExitStack

import pytest
import yaml
from playwright.async_api import expect

from greekholdem.runtime.tracing.switch import chosen_exporter
from greekholdem.stack import conda
from greekholdem.stack.child import Child, Command
from tests.support import production as prod
from tests.support.browser import browser, new_page  # noqa: F401
from tests.support.manual import ROOT, blocks
from tests.support.own_servers import own_postgres
from tests.support.production import PROGRAM, program
from tests.support.servers import free_port
from tests.support.stack import eventually
from tests.support.web import sign_in
from tools.pinned import pinned

PRIVATE = "DATABASE|REDIS|INTERNAL|LOCAL_ISSUER"
PATH = {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
TAKEN_ON_MACOS = {"5000", "7000"}


@pytest.fixture
def folder(tmp_path):
    private = shutil.ignore_patterns(".env", "secrets", "settings.env")
    return shutil.copytree(ROOT / "deploy", tmp_path / "deploy", ignore=private) / "compose"


async def config(folder, succeeds=True):
    compose = await pinned("docker-compose"), "-f", folder / "compose.yaml"
    printed = await program(*compose, "config", "--format=json", succeeds=succeeds)
    return json.loads(printed)["services"] if succeeds else printed


def published(services):
    return {
        port["published"]: (name, port["target"])
        for name, service in services.items()
        for port in service.get("ports", ())
    }


async def test_the_prepared_compose_file_is_valid_and_all_that_it_names_exists(folder):
    assert "required variable" in await config(folder, succeeds=False)
    await program(folder / "prepare", env=PATH)
    services = await config(folder)
    assert not TAKEN_ON_MACOS & published(services).keys()
    for service in services.values():
        if "build" in service:
            assert (ROOT / service["build"]["dockerfile"]).is_file()
            assert json.loads(service["environment"]["GREEKHOLDEM_JWT_ROLES"])
        sources = [v["source"] for v in service.get("volumes", ()) if v["type"] == "bind"]
        assert [s for s in sources if not os.access(s, os.F_OK)] == []

    scraped = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    assert {
        target: group["labels"]["service"]
        for group in scraped["scrape_configs"][0]["static_configs"]
        for target in group["targets"]
    } == {f"{name}:7003": each["command"][1] for name, each in services.items() if "build" in each}
    assert [name for name in services["web"]["environment"] if re.search(PRIVATE, name)] == []


async def test_an_earlier_room_keeps_its_ports_and_its_key_and_takes_more_settings(folder):
    await program(folder / "prepare", env=PATH)
    env_file, key = folder / ".env", folder / "secrets/issuer/issuer.pem"
    env_file.write_text(re.sub(r"TABLE_\d_PORT=.*\n", "", env_file.read_text()))
    before, tracing = key.read_text(), "OTEL_EXPORTER_OTLP_ENDPOINT=http://collector:4318\n"
    (folder / "settings.env").write_text(f"GREEKHOLDEM_JWT_ID_CLAIM=uid\n{tracing}")
    await program(folder / "prepare", env=PATH)
    services = await config(folder)
    assert key.read_text() == before
    assert published(services)["7000"] == ("table-1", 7000)
    ours = [service["environment"] for service in services.values() if "build" in service]
    assert {env["GREEKHOLDEM_JWT_ID_CLAIM"] for env in ours} == {"uid"}
    assert {chosen_exporter(env) for env in ours} == {"http/protobuf"}


async def start_postgres(service, server):
    """As the image's entry point and Docker's health check would."""
    programs = await conda.installed("postgresql", "18")
    (script,) = (v["source"] for v in service["volumes"] if v["type"] == "bind")
    env = service["environment"] | {"PGPORT": str(server.port)}
    await program(programs / "psql", "--no-psqlrc", "-f", script, server.url(), env=env)
    _, check, *arguments = service["healthcheck"]["test"]
    logged = server.log.stat().st_size
    await program(programs / check, *arguments, env=env | {"PGUSER": "root"})
    came_as = re.compile(r"connection authorized: user=(\w+)")
    assert (await eventually(lambda: came_as.search(server.log.read_text(), logged)))[1] != "root"


async def as_process(name, service, swaps):
    mounts = {volume["target"]: volume["source"] for volume in service["volumes"]}
    env = {}
    for variable, value in service["environment"].items():
        for old, new in (swaps | mounts).items():
            value = value.replace(old, new)
        env[variable] = value
    return prod.Container(name, service["command"], env)


@pytest.fixture
def container():
    """`images.py` has another."""
    return as_process


@pytest.fixture
async def room(folder, tmp_path, container):
    """The running room's web URL, and the address that stands for each published port."""
    hosts = prod.loopback_hosts(["table-1", "table-2", "wallet", "dealer", "settlement", "web"])
    await program(folder / "prepare", *hosts.values(), env=PATH)
    site, env_file = f"https://{hosts['web']}:7000", folder / ".env"
    env_file.write_text(env_file.read_text().replace("https://localhost:8443", site))
    services = await config(folder)
    async with AsyncExitStack() as exits:
        # The image trusts connections from inside its container.
        access = "host all postgres,root all trust\nhost all all all scram-sha-256"
        server = own_postgres(tmp_path, "log_connections = on", major=18, access=access)
        postgres = await exits.enter_async_context(server)
        await start_postgres(services["postgres"], postgres)

        port = exits.enter_context(free_port())
        name, *arguments = services["redis"]["command"]
        redis = await conda.installed("redis-server", "8") / name
        argv = [redis, *arguments, "--bind", "127.0.0.1", "--port", str(port)]
        log = exits.enter_context((tmp_path / "redis.log").open("wb"))
        exits.callback(Child(Command(argv, {}, tmp_path), log).kill)

        swaps = {f"{name}:700": f"{host}:700" for name, host in hosts.items()} | {
            "table:7000": f"{hosts['table-1']}:7000,{hosts['table-2']}:7000",
            "postgres:5432": f"127.0.0.1:{postgres.port}",
            "redis:6379": f"127.0.0.1:{port}",
            "http://prometheus:9090": "",
        }
        containers = [
            await container(name, services[name], {"0.0.0.0": host, "127.0.0.1": host} | swaps)
            for name, host in hosts.items()
        ]
        await exits.enter_async_context(prod.running(containers, tmp_path))
        ports = published(services).items()
        yield site, {port: f"{hosts[name]}:{to}" for port, (name, to) in ports if name in hosts}


async def test_two_people_sign_in_and_play_by_the_manual_s_steps(folder, room, new_page):  # noqa: F811
    site, addresses = room
    (steps,) = (block for block in blocks("deployment.md", "sh") if "tables open" in block)
    steps = re.sub(r"localhost:(\d+)", lambda port: addresses[port[1]], steps)
    printed = await program("sh", "-euc", f'cd "$0"\n{steps}', folder, env=PATH)
    tokens = dict(re.findall(r"^(\w+): (\S+)$", printed, re.MULTILINE))

    ann, bob = [await new_page(site, ignore_https_errors=True) for _ in range(2)]
    for page, name in ((ann, "ann"), (bob, "bob")):
        await sign_in(page, tokens[name])
        await page.locator("#lobby").get_by_role("link", name="Trial").click()
        await page.get_by_role("button", name="Take a seat").first.click()
        await page.get_by_role("button", name="Buy in").click()

    async def folded():
        for fold in (page.get_by_role("button", name="Fold") for page in (ann, bob)):
            if await fold.is_visible():
                await fold.click()
                return True
        return False

    await eventually(folded)
    for page in (ann, bob):
        await expect(page.locator("#hands .badge")).to_have_text("Verified fair")

    await ann.goto("/console/")
    await ann.locator("[name=token]").fill(tokens["staff"])
    await ann.locator("[name=token]").press("Enter")
    await expect(ann.get_by_text("Trial").first).to_be_visible()
