"""The Helm chart, before a real API server and as real processes."""

import asyncio
import json
import secrets
import ssl
import urllib.error
import urllib.request
from functools import partial
from pathlib import Path

import httpx
import pytest
import yaml

from greekholdem.runtime.auth import Role
from greekholdem.runtime.authority import issue, new_authority
from greekholdem.stack.child import Child, Command
from tests.support import production as prod
from tests.support import provider as idp
from tests.support.servers import free_port
from tests.support.stack import eventually
from tools.pinned import pinned

CHART = Path(__file__).parents[2] / "deploy/helm/greekholdem"
AUTH = {"issuer": idp.ISSUER, "audience": idp.AUDIENCE, "roles": idp.ROLES}
WEB = {"url": "https://poker.example", "apiCaSecret": "public"}
USUAL = {
    "auth": AUTH | {"jwksUrl": "https://id.example/keys"},
    "publicTls": {"secret": "public"},
    "web": WEB,
}
MESH = {
    "auth": AUTH | {"publicKey": "a\nkey"},
    "publicTls": {"byMesh": True},
    "web": {"url": WEB["url"], "prometheusUrl": "http://prometheus:9090", "spectatorSecret": "s"},
    "defaults": {"autoscaling": {"enabled": False}, "env": {"GREEKHOLDEM_MAX_UNSETTLED": 10**6}},
}


async def render(values):
    text = json.dumps({"image": {"registry": "images.example"}} | values).encode()
    out = await prod.program(await pinned("helm"), "template", "room", CHART, "-f-", stdin=text)
    return [manifest for manifest in yaml.safe_load_all(out) if manifest]


@pytest.fixture(scope="module")
async def dry_run(tmp_path_factory):
    """Gives the API server's complaint about a manifest, in a `restricted` namespace."""
    folder, token = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex()
    pair = issue(authority := new_authority(), ["127.0.0.1"], 1, may_call=False)
    (folder / "crt").write_bytes(pair.certificate_pem)
    (folder / "key").write_bytes(pair.key_pem)
    (folder / "tokens").write_text(f"{token},test,1,system:masters\n")
    trust = ssl.create_default_context(cadata=authority.certificate_pem.decode())
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
    opener = urllib.request.build_opener(*handlers)

    def post(path, body):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        url = f"https://127.0.0.1:{port}{path}"
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        try:
            # Pod security only warns about a Deployment or a Job.
            with opener.open(request, timeout=30) as response:
                return " ".join(response.headers.get_all("Warning", ()))
        except urllib.error.HTTPError as error:
            return error.read().decode()
        except OSError as error:
            return repr(error)

    def complaint(manifest):
        version, kind = manifest["apiVersion"], manifest["kind"].lower()
        root = "/api/v1" if version == "v1" else f"/apis/{version}"
        plural = kind.replace("policy", "policie") + "s"
        return post(f"{root}/namespaces/room/{plural}?dryRun=All&fieldValidation=Strict", manifest)

    async def made_namespace():
        labels = {f"pod-security.kubernetes.io/{m}": "restricted" for m in ("enforce", "warn")}
        body = {"metadata": {"name": "room", "labels": labels}}
        return not await asyncio.to_thread(post, "/api/v1/namespaces", body)

    with free_port() as port, free_port() as client, free_port() as peer:
        store = f"http://127.0.0.1:{client}"
        etcd = [
            await pinned("etcd"),
            f"--listen-client-urls={store}",
            f"--advertise-client-urls={store}",
            f"--listen-peer-urls=http://127.0.0.1:{peer}",
        ]
        api = [
            await pinned("kube-apiserver"),
            f"--etcd-servers={store}",
            f"--secure-port={port}",
            *"""--bind-address=127.0.0.1 --advertise-address=127.0.0.1
            --endpoint-reconciler-type=none --tls-cert-file=crt --tls-private-key-file=key
            --token-auth-file=tokens --service-account-key-file=crt
            --service-account-signing-key-file=key --service-account-issuer=https://127.0.0.1
            --service-cluster-ip-range=10.0.0.0/24""".split(),  # noqa: SIM905
        ]
        with (folder / "log").open("wb") as log:
            children = [Child(Command(argv, {}, folder), log) for argv in (etcd, api)]
        try:
            await eventually(made_namespace)
            probe = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "probe"}}
            ask = partial(asyncio.to_thread, complaint)

            async def takes_services():
                return not await ask(probe | {"spec": {"ports": [{"port": 1}]}})

            await eventually(takes_services)
            yield ask
        finally:
            for child in children:
                child.kill()


@pytest.mark.parametrize("values", [USUAL, MESH])
async def test_the_chart_passes_a_server_side_dry_run(dry_run, values):
    manifests = await render(values)
    assert len(manifests) >= 20
    assert [said for manifest in manifests if (said := await dry_run(manifest))] == []


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"hostPID": True}, "restricted"), ({"typo": 1}, "unknown field"), ({"volumes": []}, "tmp")],
)
async def test_a_broken_manifest_fails_it(dry_run, change, complaint):
    deployment = next(m for m in await render(USUAL) if m["kind"] == "Deployment")
    deployment["spec"]["template"]["spec"] |= change
    assert complaint in await dry_run(deployment)


async def test_the_web_service_runs_only_if_it_has_an_address():
    def names(manifests):
        return {(m["kind"], m["metadata"]["name"]) for m in manifests}

    kinds = "Deployment Service NetworkPolicy HorizontalPodAutoscaler PodDisruptionBudget"
    added = names(await render(USUAL)) - names(await render(USUAL | {"web": {}}))
    assert added == {(kind, "room-web") for kind in kinds.split()}


async def test_the_chart_carries_the_dashboards_and_the_alerts_unchanged():
    manifests = await render(USUAL | {"monitoring": {"operator": {"enabled": True}}})
    named = {(m["kind"], m["metadata"]["name"]): m for m in manifests}
    deploy = CHART.parents[1]
    dashboards = {f"greekholdem-{f.name}": f.read_text() for f in deploy.glob("grafana/dash*/*")}
    assert len(dashboards) == 4
    assert named["ConfigMap", "room-dashboards"]["data"] == dashboards
    rules = yaml.safe_load((deploy / "prometheus/alerts.yml").read_text())
    assert named["PrometheusRule", "room"]["spec"] == rules
    monitor = named["PodMonitor", "room"]["spec"]
    for pod in (m["spec"]["template"] for m in manifests if m["kind"] == "Deployment"):
        assert monitor["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
        ports = [port["name"] for port in pod["spec"]["containers"][0]["ports"]]
        assert monitor["podMetricsEndpoints"][0]["port"] in ports


async def test_the_chart_s_own_commands_and_variables_play_hands(tmp_path, new_database, redis_url):
    """This stands in for kubelet: secrets, mounts, pod addresses and service names."""
    hosts = prod.loopback_hosts(["table-1", "table-2", "wallet", "dealer", "settlement", "web"])
    await prod.make_secrets(tmp_path, hosts.values())
    urls = {name: await new_database() for name in prod.DATABASES} | {"redis": redis_url}
    folders = {f"greekholdem-tls-{f.name}": f for f in (tmp_path / "tls").iterdir()}
    folders |= {"public": tmp_path / "tls/public", "greekholdem-dealer-keys": tmp_path / "keys"}

    def environment(container, swaps):
        env = {}
        for variable in container["env"]:
            if secret := variable.get("valueFrom", {}).get("secretKeyRef"):
                env[variable["name"]] = urls[secret["key"]]
            elif value := variable.get("value"):
                for old, new in swaps.items():
                    value = value.replace(old, str(new))
                env[variable["name"]] = value
        return env

    with idp.identity_provider() as provider:
        manifests = await render(USUAL | {"auth": AUTH | {"jwksUrl": provider.url}})
        named = {(m["kind"], m["metadata"]["name"]): m.get("spec") for m in manifests}
        for step in named["Job", "room-migrate"]["template"]["spec"]["containers"]:
            await prod.command(*step["args"], env=environment(step, {}))
        first_pods = hosts | {"table": hosts["table-1"]}
        services = {
            f"{name}:": f"{first_pods[spec['selector']['app.kubernetes.io/component']]}:"
            for (kind, name), spec in named.items()
            if kind == "Service"
        }
        containers = []
        for name, host in hosts.items():
            pod = named["Deployment", f"room-{name.partition('-')[0]}"]["template"]["spec"]
            (container,) = pod["containers"]
            volumes = {
                v["name"]: folders[v["secret"]["secretName"]]
                for v in pod["volumes"]
                if "secret" in v
            }
            mounts = {
                m["mountPath"]: volumes[m["name"]]
                for m in container["volumeMounts"]
                if m["name"] in volumes
            }
            own = {"0.0.0.0": host, "127.0.0.1:7000": f"{host}:7000", "$(POD_IP)": host}
            env = environment(container, own | services | mounts)
            probed = f"{host}:{container['readinessProbe']['grpc']['port']}"
            assert (container["command"], env["GREEKHOLDEM_HEALTH_LISTEN"]) == (
                ["greekholdem"],
                probed,
            )
            containers.append(prod.Container(name, container["args"], env))
        async with prod.running(containers, tmp_path):
            ca_file = tmp_path / "tls/public/ca.crt"
            await prod.play_and_reconcile(prod.venue_at(hosts, provider, ca_file))
            trust = httpx.AsyncHTTPTransport(verify=ssl.create_default_context(cafile=ca_file))
            site = {"Host": "poker.example", "Origin": WEB["url"]}
            async with httpx.AsyncClient(
                base_url=f"https://{hosts['web']}:7000", headers=site, transport=trust
            ) as browser:
                assert (await browser.post("/local/staff")).status_code == 404
                token = provider.token("ann", Role.ADMIN)
                cookie = {"Cookie": f"__Host-greekholdem-staff={token}"}
                assert (
                    "The books balance"
                    in (await browser.post("/console/books", headers=cookie)).text
                )
