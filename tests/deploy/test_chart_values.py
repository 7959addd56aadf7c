"""What the chart's values become."""

import json
import re

import pytest

from greekholdem.cli.deployment.services import settings_classes
from greekholdem.runtime.tracing.switch import chosen_exporter
from tests.deploy.charts import (
    AUTH,
    FOR_PRODUCTION,
    MESH,
    MONEY,
    PRODUCTION,
    STAFF,
    USUAL,
    by_name,
    render,
)
from tests.support.guards import GUARDS
from tests.support.manual import blocks

ISTIO = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "istio-system"}}}


def pod(named, service):
    return named["Deployment", f"room-{service}"]["spec"]["template"]


def variables(container):
    found = {each["name"]: each.get("value", each.get("valueFrom")) for each in container["env"]}
    assert len(found) == len(container["env"])
    return found


def env_of(named, service):
    return variables(pod(named, service)["spec"]["containers"][0])


def peers(manifests, direction, port):
    """Whom the network policies let the pods reach, or be reached by, on that port."""
    return [
        peer
        for manifest in manifests
        if manifest["kind"] == "NetworkPolicy"
        for rule in manifest["spec"].get(direction) or ()
        if {"port": port} in rule.get("ports", ())
        for peer in rule.get("to" if direction == "egress" else "from", ["anyone"])
    ]


@pytest.mark.parametrize("way", ["env", "secretEnv"])
async def test_every_setting_can_be_given_to_each_service_alone(way):
    def given(service, name):
        return f"{service} {name}" if way == "env" else {"name": str(service), "key": name}

    wanted = {
        str(service): {name: given(service, name) for name in settings.variable_names()}
        for service, settings in settings_classes().items()
    }
    named = by_name(await render(USUAL | {"services": {s: {way: e} for s, e in wanted.items()}}))
    for service, env in wanted.items():
        expected = env if way == "env" else {name: {"secretKeyRef": e} for name, e in env.items()}
        assert expected.items() <= env_of(named, service).items()


async def test_a_replica_s_url_is_optional_and_reaches_only_its_own_service():
    named = by_name(await render(USUAL))
    found = {str(s): env_of(named, s).get("GREEKHOLDEM_REPLICA_URL") for s in settings_classes()}
    assert {service: source["secretKeyRef"] for service, source in found.items() if source} == {
        service: {"name": "greekholdem-urls", "key": f"{service}-replica", "optional": True}
        for service in ("table", "wallet")
    }


async def test_tracing_is_off_until_it_has_an_endpoint_and_then_the_pods_may_reach_that():
    def tracing(manifests, service):
        return {k: v for k, v in env_of(by_name(manifests), service).items() if "OTEL_" in k}

    off = await render(USUAL)
    assert (tracing(off, "table"), peers(off, "egress", 4318)) == ({}, [])
    values = {"endpoint": "http://collector:4317", "protocol": "grpc", "sampleRatio": 0.00005}
    on = await render(USUAL | {"tracing": values})
    assert (tracing(on, "web"), peers(on, "egress", 4317)) == ({}, ["anyone"])
    for service in ("table", "dealer", "wallet", "settlement"):
        assert chosen_exporter(given := tracing(on, service)) == "grpc"
        assert float(given["OTEL_TRACES_SAMPLER_ARG"]) == values["sampleRatio"]
    with pytest.raises(AssertionError, match="from 0 to 1"):
        await render(USUAL | {"tracing": values | {"sampleRatio": 10}})


async def test_a_service_s_own_value_wins_whatever_its_type():
    shared = {"ZERO": 256, "OFF": True, "EMPTY": "x", "KEPT": 10**6}
    own = {"ZERO": 0, "OFF": False, "EMPTY": "", "LIST": ["EUR"], "TEXT": "no", "HALF": 0.5}
    values = {"defaults": {"env": shared}, "services": {"table": {"env": own}}}
    named = by_name(await render(USUAL | values))
    texts = ["0", "false", "", '["EUR"]', "no", "0.5", "1000000"]
    assert [env_of(named, "table")[name] for name in (*own, "KEPT")] == texts
    assert env_of(named, "wallet")["ZERO"] == "256"


async def test_issuers_reach_every_service_and_a_new_key_restarts_it():
    async def rendered(key):
        extras = [STAFF | {"jwksUrl": "https://staff.example/keys"}, STAFF | {"publicKey": key}]
        more = {"idClaim": "uid", "audienceClaim": "client_id", "extraIssuers": extras}
        return by_name(await render(USUAL | {"auth": USUAL["auth"] | more}))

    named, renewed = await rendered("a\nkey"), await rendered("another")
    assert named["ConfigMap", "room-issuer"]["data"] == {"extra-1.pem": "a\nkey"}
    for service in settings_classes():
        env = env_of(named, service)
        assert env["GREEKHOLDEM_JWT_ID_CLAIM"] == "uid"
        assert env["GREEKHOLDEM_JWT_AUDIENCE_CLAIM"] == "client_id"
        fetched, fixed = json.loads(env["GREEKHOLDEM_JWT_EXTRA_ISSUERS"])
        assert (fetched["jwks_url"], fetched["roles"]) == (
            "https://staff.example/keys",
            STAFF["roles"],
        )
        assert fixed["public_key_file"] == "/run/greekholdem/issuer/extra-1.pem"
        assert pod(named, service)["metadata"] != pod(renewed, service)["metadata"]


async def test_a_service_s_mount_reaches_its_pods_and_its_migration_and_no_other():
    own = {"wallet": {"mounts": {"client": {"secret": {"secretName": "wallet-client"}}}}}
    named = by_name(await render(USUAL | {"services": own}))
    job = named["Job", "room-migrate"]["spec"]["template"]
    holders = [
        container["args"]
        for template in (job, *(pod(named, service) for service in settings_classes()))
        for container in template["spec"]["containers"]
        for mount in container["volumeMounts"] or ()
        if mount["mountPath"] == "/run/greekholdem/mounts/client"
    ]
    assert holders == [["migrate", "wallet"], ["serve", "wallet"]]


@pytest.mark.parametrize(("values", "name"), [(USUAL, "room-table"), (MESH, "")])
async def test_the_web_service_sees_every_pod_and_expects_the_same_certificate(values, name):
    named = by_name(await render(values))
    env = env_of(named, "web")
    assert env["GREEKHOLDEM_API_SERVER_NAME"] == name
    for service in ("table", "wallet", "dealer"):
        host, port = env[f"GREEKHOLDEM_{service.upper()}_ADDRESS"].split(":")
        spec = named["Service", host]["spec"]
        assert spec["clusterIP"] == "None"
        assert spec["selector"]["app.kubernetes.io/component"] == service
        assert int(port) in [each["port"] for each in spec["ports"]]


async def test_an_address_of_the_operator_s_is_still_checked_by_its_own_name():
    own = {"web": {"env": {"GREEKHOLDEM_TABLE_ADDRESS": "tables.example:443"}}}
    env = env_of(by_name(await render(USUAL | {"services": own})), "web")
    assert env["GREEKHOLDEM_API_SERVER_NAME"] == ""
    assert env["GREEKHOLDEM_WALLET_ADDRESS"] == "room-wallet:7000"


@pytest.mark.parametrize(
    ("values", "api", "web"),
    [
        (USUAL, "https", "https"),
        (MESH, "kubernetes.io/h2c", "http"),
        (USUAL | {"services": {"web": {"service": {"appProtocol": "tls"}}}}, "https", "tls"),
    ],
)
async def test_public_ports_name_a_protocol_that_gateway_api_controllers_take(values, api, web):
    found = {
        (manifest["spec"]["selector"]["app.kubernetes.io/component"], port["appProtocol"])
        for manifest in await render(values)
        if manifest["kind"] == "Service"
        for port in manifest["spec"]["ports"]
        if port["name"] == "public"
    }
    assert found == {("table", api), ("wallet", api), ("dealer", api), ("web", web)}


async def test_under_a_mesh_the_proxies_reach_their_control_plane_and_can_be_scraped():
    meshed = await render(MESH)
    assert peers(meshed, "egress", 15012) == [ISTIO]
    assert peers(meshed, "ingress", 15020) == [{"podSelector": {}}]
    assert peers(meshed, "ingress", 15008) == []
    assert peers(await render(USUAL), "egress", 15012) == []
    policy = {"mesh": {"enabled": True, "tunnelPorts": [{"port": 15008}]}, "monitoring": []}
    ambient = await render(USUAL | {"networkPolicy": policy | {"clients": [ISTIO]}})
    own, client = peers(ambient, "ingress", 15008)
    assert own["podSelector"]["matchLabels"]["app.kubernetes.io/instance"] == "room"
    assert (client, peers(ambient, "ingress", 15020)) == (ISTIO, [])


async def test_it_renders_without_the_values_that_the_first_release_lacked():
    """As under `helm upgrade --reuse-values`."""
    auth = AUTH | {"publicKey": "key"} | dict.fromkeys(("audienceClaim", "idClaim", "extraIssuers"))
    defaults = dict.fromkeys(("secretEnv", "requiredEnv", "imageTag", "mounts", "spreadBy")) | {
        "service": {"appProtocol": None}
    }
    lacking = {"auth": auth, "defaults": defaults, "networkPolicy": {"mesh": None}}
    assert by_name(await render(MESH | lacking)).keys() >= by_name(await render(MESH)).keys()


async def test_the_production_values_verify_postgres_and_admit_only_labelled_namespaces():
    manifests = await render(FOR_PRODUCTION, PRODUCTION)
    named = by_name(manifests)
    for service in ("table", "wallet", "dealer", "settlement"):
        assert env_of(named, service)["PGSSLMODE"] == "verify-full"
        assert named["HorizontalPodAutoscaler", f"room-{service}"]["spec"]["minReplicas"] == 3
    assert {"podSelector": {}} not in peers(manifests, "ingress", 7000)
    assert {"podSelector": {}} not in peers(manifests, "ingress", 7003)


async def test_the_guards_are_off_by_default_and_all_on_with_the_production_values():
    usual = by_name(await render(USUAL))
    production = by_name(await render(FOR_PRODUCTION, PRODUCTION))
    for service in ("table", "wallet", "dealer"):
        assert env_of(usual, service).keys().isdisjoint(GUARDS)
        assert env_of(production, service).keys() >= GUARDS.keys()


@pytest.mark.parametrize("name", MONEY)
@pytest.mark.parametrize("nothing", ["left out", "", None])
async def test_the_production_values_demand_currencies_and_a_largest_deposit(name, nothing):
    env = {key: value for key, value in (MONEY | {name: nothing}).items() if value != "left out"}
    with pytest.raises(AssertionError, match=f"set defaults.env.{name}, which the"):
        await render(USUAL | {"defaults": {"env": env}}, PRODUCTION)


async def test_the_table_needs_the_currencies_as_the_wallet_does():
    with pytest.raises(AssertionError, match="CURRENCIES, which the table service requires"):
        await render(USUAL | {"services": {"wallet": {"env": MONEY}}}, PRODUCTION)


async def test_an_operator_s_guards_win_and_may_come_from_a_secret():
    source = {"name": "limits", "key": "deposit"}
    env = {"GREEKHOLDEM_CURRENCIES": "EUR", "GREEKHOLDEM_MAX_RAKE_BPS": 0}
    env["GREEKHOLDEM_REGISTERED_PLAYERS_ONLY"] = False
    own = {"env": env, "secretEnv": {"GREEKHOLDEM_MAX_DEPOSIT": source}}
    named = by_name(await render(USUAL | {"defaults": own}, PRODUCTION))
    assert env_of(named, "table")["GREEKHOLDEM_MAX_RAKE_BPS"] == "0"
    assert env_of(named, "wallet")["GREEKHOLDEM_REGISTERED_PLAYERS_ONLY"] == "false"
    assert env_of(named, "wallet")["GREEKHOLDEM_MAX_DEPOSIT"] == {"secretKeyRef": source}


async def test_the_manual_s_upgrade_replaces_wallets_first_and_then_their_callers():
    async def tags(command):
        flags = re.findall(r"--set-string \S+", command)
        named = by_name(await render(USUAL, flags=" ".join(flags).split()))
        job = named["Job", "room-migrate"]["spec"]["template"]
        return {
            " ".join(container["args"]): container["image"].rpartition(":")[2]
            for template in (job, *(pod(named, service) for service in settings_classes()))
            for container in template["spec"]["containers"]
        }

    (steps,) = (block for block in blocks("upgrading.md", "sh") if "helm upgrade" in block)
    _, first, second = steps.split("helm upgrade")
    assert {name for name, tag in (await tags(first)).items() if tag == "NEW"} == {
        "migrate wallet",
        "serve wallet",
    }
    assert set((await tags(first)).values()) == {"OLD", "NEW"}
    assert set((await tags(second)).values()) == {"NEW"}


async def test_a_table_pod_gives_its_own_address_and_outlasts_its_drain():
    named = by_name(await render(USUAL | {"services": {"table": {"drainSeconds": 300}}}))
    env = env_of(named, "table")
    assert env["GREEKHOLDEM_ADVERTISE_PUBLIC"] == "$(POD_IP):7000"
    assert env["GREEKHOLDEM_DRAIN_S"] == "300"
    graces = [pod(named, s)["spec"]["terminationGracePeriodSeconds"] for s in ("table", "wallet")]
    assert graces == [330, 30]
    neither = {"table": {"advertisePublic": "", "drainSeconds": 0}}
    env = env_of(by_name(await render(USUAL | {"services": neither})), "table")
    assert not env.keys() & {"GREEKHOLDEM_ADVERTISE_PUBLIC", "GREEKHOLDEM_DRAIN_S"}


@pytest.mark.parametrize(
    ("enabled", "has_api", "by_seats"),
    [("auto", True, True), ("auto", False, False), (True, False, True), (False, True, False)],
)
async def test_table_nodes_scale_by_their_seats_where_the_cluster_can_count_them(
    enabled, has_api, by_seats
):
    def targets(service):
        metrics = named["HorizontalPodAutoscaler", f"room-{service}"]["spec"]["metrics"]
        return {m["type"]: m[m["type"].lower()]["target"].popitem()[1] for m in metrics}

    values = {"services": {"table": {"autoscaling": {"bySeats": {"enabled": enabled}}}}}
    flags = ["--api-versions=custom.metrics.k8s.io/v1beta1"] * has_api
    named = by_name(await render(USUAL | values, flags=flags))
    assert targets("table") == ({"Pods": "5000", "Resource": 90} if by_seats else {"Resource": 60})
    assert targets("wallet") == {"Resource": 60}


async def test_only_wallets_get_the_operators_file_and_every_service_their_issuers():
    issuer = {name: value for name, value in STAFF.items() if name != "idPrefix"}
    auth = USUAL["auth"] | {"extraIssuers": [issuer | {"operator": "acme", "publicKey": "a key"}]}
    named = by_name(await render(USUAL | {"auth": auth, "secrets": {"operators": "ours"}}))
    for service in ("wallet", "table", "dealer"):
        env, volumes = env_of(named, service), pod(named, service)["spec"]["volumes"]
        has_it = "GREEKHOLDEM_OPERATORS_FILE" in env, "'ours'" in repr(volumes)
        assert has_it == (service == "wallet",) * 2
        [extra] = json.loads(env["GREEKHOLDEM_JWT_EXTRA_ISSUERS"])
        assert (extra["operator"], "id_prefix" in extra) == ("acme", False)
