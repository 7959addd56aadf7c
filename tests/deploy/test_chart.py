"""The Helm chart, before a real API server and as real processes."""

import asyncio
import json
import secrets
import shutil
import ssl
import urllib.error
import urllib.request
from functools import partial

import httpx
import pytest
import yaml

from greekholdem.runtime.tls.authority import issue, new_authority
from greekholdem.stack.child import Child, Command
from greekholdem.stack.databases import Postgres
from tests.deploy.charts import (
    AUTH,
    CHART,
    FOR_PRODUCTION,
    MESH,
    MONEY,
    PRODUCTION,
    STAFF,
    USUAL,
    WEB,
    by_name,
    render,
)
from tests.support import production as prod
from tests.support import provider as idp
from tests.support.own_servers import own_postgres, own_redis
from tests.support.servers import free_port
from tests.support.stack import eventually
from tools.pinned import pinned

EVERYTHING = MESH | {
    "auth": MESH["auth"] | {"extraIssuers": [STAFF | {"publicKey": "another\nkey"}]},
    "secrets": {"operators": "operators"},
    "networkPolicy": {"mesh": {"tunnelPorts": [{"port": 15008}]}},
    "defaults": MESH["defaults"] | {"env": MONEY},
    "services": {
        "table": {"autoscaling": {"enabled": True, "bySeats": {"enabled": True}}},
        "wallet": {
            "secretEnv": {"GREEKHOLDEM_REDIS_URL": {"name": "redis", "key": "url"}},
            "mounts": {"client": {"secret": {"secretName": "client"}}},
        },
    },
}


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


@pytest.mark.parametrize(
    ("values", "files"),
    [(USUAL, []), (MESH, []), (FOR_PRODUCTION, [PRODUCTION]), (EVERYTHING, [PRODUCTION])],
)
async def test_the_chart_passes_a_server_side_dry_run(dry_run, values, files):
    manifests = await render(values, *files)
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


async def test_the_chart_carries_the_dashboards_and_the_alerts_with_links_to_its_console():
    web = {"url": "https://poker.example.com"}
    manifests = await render(USUAL | {"monitoring": {"operator": {"enabled": True}}, "web": web})
    named = by_name(manifests)
    deploy = CHART.parents[1]
    dashboards = {f"greekholdem-{f.name}": f.read_text() for f in deploy.glob("grafana/dash*/*")}
    assert len(dashboards) == 4
    assert named["ConfigMap", "room-dashboards"]["data"] == dashboards
    rules = (deploy / "prometheus/alerts.yml").read_text()
    linked = rules.replace("{{ $externalLabels.web_url }}", web["url"])
    assert named["PrometheusRule", "room"]["spec"] == yaml.safe_load(linked)
    monitor = named["PodMonitor", "room"]["spec"]
    for pod in (m["spec"]["template"] for m in manifests if m["kind"] == "Deployment"):
        assert monitor["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
        ports = [port["name"] for port in pod["spec"]["containers"][0]["ports"]]
        assert monitor["podMetricsEndpoints"][0]["port"] in ports


@pytest.fixture
async def tls_only_servers(tmp_path):
    """The secret of URLs, and the folder of the production values' ConfigMap."""
    only_tls = "hostssl all all all scram-sha-256\nhost postgres all all scram-sha-256"
    (authorities := tmp_path / "authorities").mkdir()
    async with (
        own_postgres(tmp_path, access=only_tls) as postgres,
        own_redis(tmp_path / "redis") as (_, redis_url),
    ):
        admin = Postgres(postgres.url())
        urls = {name: await admin.ensure_database(f"room_{name}", "pw") for name in prod.DATABASES}
        shutil.copy(postgres.ca_file, authorities / "postgres.crt")
        redis_url, _, redis_ca = redis_url.partition("=")
        shutil.copy(redis_ca, authorities / "redis.crt")
        yield urls | {"redis": f"{redis_url}=/run/greekholdem/mounts/ca/redis.crt"}, authorities


async def test_the_chart_s_own_commands_and_variables_play_hands(tmp_path, tls_only_servers):
    """This stands in for kubelet: secrets, mounts, pod addresses and service names."""
    hosts = prod.loopback_hosts(["table-1", "table-2", "wallet", "dealer", "settlement", "web"])
    await prod.make_secrets(tmp_path, [*hosts.values(), "room-table"])
    urls, authorities = tls_only_servers
    folders = {f"greekholdem-tls-{f.name}": f for f in (tmp_path / "tls").iterdir()}
    folders |= {"public": tmp_path / "tls/public", "greekholdem-dealer-keys": tmp_path / "keys"}
    folders["greekholdem-ca"] = authorities

    def environment(pod, container, swaps):
        volumes = {
            v["name"]: v["secret"]["secretName"] if "secret" in v else v["configMap"]["name"]
            for v in pod["volumes"]
            if "emptyDir" not in v
        }
        mounts = {
            m["mountPath"]: folders[volumes[m["name"]]]
            for m in container["volumeMounts"]
            if m["name"] in volumes
        }
        env = {}
        for variable in container["env"]:
            secret = variable.get("valueFrom", {}).get("secretKeyRef")
            if secret and secret.get("optional") and secret["key"] not in urls:
                continue
            if value := urls[secret["key"]] if secret else variable.get("value"):
                for old, new in (swaps | mounts).items():
                    value = value.replace(old, str(new))
                env[variable["name"]] = value
        return env

    def resolved(service, port):
        """A connection to a cluster IP stays with one pod. A headless name gives them all."""
        kind = service["selector"]["app.kubernetes.io/component"]
        pods = [f"{host}:{port}" for name, host in hosts.items() if name.startswith(kind)]
        return ",".join(pods) if service.get("clusterIP") == "None" else pods[0]

    with idp.identity_provider() as provider, idp.identity_provider() as staff:
        auth = {"jwksUrl": provider.url, "extraIssuers": [STAFF | {"jwksUrl": staff.url}]}
        values = FOR_PRODUCTION | {"auth": AUTH | auth}
        manifests = await render(values, PRODUCTION)
        named = {key: manifest.get("spec") for key, manifest in by_name(manifests).items()}
        job = named["Job", "room-migrate"]["template"]["spec"]
        for step in job["containers"]:
            await prod.command(*step["args"], env=environment(job, step, {}))
        services = {
            f"{name}:{port['port']}": resolved(spec, port["port"])
            for (kind, name), spec in named.items()
            if kind == "Service"
            for port in spec["ports"]
        }
        containers = []
        for name, host in hosts.items():
            pod = named["Deployment", f"room-{name.partition('-')[0]}"]["template"]["spec"]
            (container,) = pod["containers"]
            own = {"0.0.0.0": host, "127.0.0.1:7000": f"{host}:7000", "$(POD_IP)": host}
            env = environment(pod, container, own | services)
            probed = f"{host}:{container['readinessProbe']['grpc']['port']}"
            assert (container["command"], env["GREEKHOLDEM_HEALTH_LISTEN"]) == (
                ["greekholdem"],
                probed,
            )
            containers.append(prod.Container(name, container["args"], env))
        async with prod.running(containers, tmp_path) as processes:
            ca_file = tmp_path / "tls/public/ca.crt"
            await prod.play_and_reconcile(prod.venue_at(hosts, provider, ca_file))
            for service, container in (("table", containers[0]), ("settlement", containers[4])):
                report = await prod.command("doctor", service, "--json", env=container.env)
                checks = json.loads(report)["checks"]
                warned = [each["check"] for each in checks if each["status"] != "ok"]
                assert warned == ["issuers", "replication"]  # The players' issuer has admins too.

            trust = httpx.AsyncHTTPTransport(verify=ssl.create_default_context(cafile=ca_file))
            site = {"Host": "poker.example", "Origin": WEB["url"]}
            async with httpx.AsyncClient(
                base_url=f"https://{hosts['web']}:7000", headers=site, transport=trust, timeout=60
            ) as browser:
                assert (await browser.post("/local/staff")).status_code == 404
                token = staff.sign("first", iss=STAFF["issuer"], aud="office", uid="7", isBoss=True)

                async def books_balance():
                    cookie = {"Cookie": f"__Host-greekholdem-staff={token}"}
                    page = await browser.post("/console/books", headers=cookie)
                    return "The books balance" in page.text

                assert await books_balance()
                await processes["table-1"].stop()
                await eventually(books_balance)
