"""Tokens as identity providers really shape them, and several providers at once."""

import json
import time

import jwt
import pytest
from structlog.testing import capture_logs

from greekholdem.doctor.advice import advise
from greekholdem.doctor.findings import Subject
from greekholdem.runtime.auth.authenticator import open_authenticator
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.auth.token_keys import LOCAL_MARK
from greekholdem.runtime.auth.tokens import Issuer
from greekholdem.runtime.config.settings import ServiceSettings
from greekholdem.runtime.errors import Reason, SetupError
from tests.support.manual import blocks
from tests.support.services import refused

PLAYERS, STAFF = "https://players.example", "https://staff.example"
KEYS = {name: Issuer.new_key() for name in (PLAYERS, STAFF)}
ANN = {"aud": "room", "sub": "ann", "groups": ["customers"]}
BOSS = {"aud": "office", "sub": "ann", "groups": ["bosses"]}
CASHIER = {"sub": "app-1", "client_id": "app-1", "token_use": "access", "scope": "room/pay"}


def token(issuer, claims, signer=None):
    claims = {"iss": issuer, "exp": time.time() + 3600} | claims
    return jwt.encode(claims, KEYS[signer or issuer], "EdDSA")


@pytest.fixture
def key_file(tmp_path):
    def write(issuer, mark=b""):
        file = tmp_path / f"{issuer.removeprefix('https://')}{len(mark)}.pem"
        file.write_bytes(mark + Issuer(KEYS[issuer]).public_key_pem)
        return str(file)

    return write


@pytest.fixture
def staff(key_file):
    return {
        "issuer": STAFF,
        "audience": "office",
        "id_prefix": "staff:",
        "public_key_file": key_file(STAFF),
        "roles": {"groups": {"bosses": "admin"}},
    }


@pytest.fixture
def settings(key_file):
    def make(*extras, **changes):
        usual = {
            "listen": "127.0.0.1:0",
            "jwt_issuer": PLAYERS,
            "jwt_audience": "room",
            "jwt_public_key_file": key_file(PLAYERS),
            "jwt_roles": '{"groups": {"customers": "player"}}',
            "jwt_extra_issuers": json.dumps(extras) if extras else None,
        }
        return ServiceSettings(**usual | changes)

    return make


@pytest.mark.parametrize(
    ("claim", "claims", "player_id"),
    [
        ("uid", {"sub": "ann@example.com", "uid": "00u1"}, "00u1"),
        ("account.number", {"account": {"number": 42}}, "42"),
        ("https://example.com/id", {"https://example.com/id": "a b"}, "a b"),
    ],
)
async def test_the_id_may_come_from_any_claim(settings, claim, claims, player_id):
    async with open_authenticator(settings(jwt_id_claim=claim)) as tokens:
        shaped = {"aud": "room", "groups": ["customers"]} | claims
        assert tokens.identify(token(PLAYERS, shaped)).player_id == player_id


@pytest.mark.parametrize("uid", [None, "", True, 1.5, ["00u1"], {"a": "b"}, "a\nb", "x" * 129])
async def test_a_token_without_a_usable_id_never_falls_back_on_sub(settings, uid):
    async with open_authenticator(settings(jwt_id_claim="uid")) as tokens:
        with refused(Reason.UNAUTHENTICATED, "uid"):
            tokens.identify(token(PLAYERS, ANN | {"uid": uid}))


async def test_an_e_mail_address_as_a_player_s_id_is_warned_of_once_and_not_logged(settings):
    async with open_authenticator(settings()) as tokens:
        with capture_logs() as logs:
            tokens.identify(token(PLAYERS, ANN))
            assert logs == []
            for name in ("ann@example.com", "bob@example.com"):
                assert tokens.identify(token(PLAYERS, ANN | {"sub": name})).player_id == name
    assert ["GREEKHOLDEM_JWT_ID_CLAIM" in line["event"] for line in logs] == [True]
    assert "@" not in repr(logs)


async def test_another_claim_may_stand_for_the_audience(settings):
    cognito = {"jwt_audience": "app-1", "jwt_audience_claim": "client_id"}
    roles = '{"scope": {"room/pay": "cashier"}}'
    async with open_authenticator(settings(**cognito, jwt_roles=roles)) as tokens:
        assert tokens.identify(token(PLAYERS, CASHIER)).roles == {Role.CASHIER}
        assert tokens.identify(token(PLAYERS, CASHIER | {"aud": "an-api"})).roles == {Role.CASHIER}
        for other in (CASHIER | {"client_id": "app-2"}, {"sub": "ann", "aud": "app-1"}):
            with refused(Reason.UNAUTHENTICATED, "client_id"):
                tokens.identify(token(PLAYERS, other))


async def test_an_issuer_grants_only_its_own_roles_under_its_own_key_and_audience(settings, staff):
    async with open_authenticator(settings(staff)) as tokens:
        both = {"groups": ["customers", "bosses"], "roles": ["admin"]}
        assert tokens.identify(token(PLAYERS, ANN | both)).roles == {Role.PLAYER}
        assert tokens.identify(token(STAFF, BOSS | both)).roles == {Role.ADMIN}
        for bad in (
            token(STAFF, BOSS, signer=PLAYERS),
            token(PLAYERS, ANN, signer=STAFF),
            token(PLAYERS, BOSS),
            token(STAFF, ANN),
            token("https://staff", BOSS, signer=STAFF),
        ):
            with refused(Reason.UNAUTHENTICATED):
                tokens.identify(bad)


async def test_two_issuers_that_name_one_subject_name_two_people(settings, staff):
    async with open_authenticator(settings(staff)) as tokens:
        assert tokens.identify(token(PLAYERS, ANN)).subject == "ann"
        assert tokens.identify(token(STAFF, BOSS)).subject == "staff:ann"
        with refused(Reason.UNAUTHENTICATED, "another issuer's prefix"):
            tokens.identify(token(PLAYERS, ANN | {"sub": "staff:ann"}))


@pytest.fixture
def acme(staff):
    return staff | {
        "operator": "acme",
        "id_prefix": None,
        "roles": {"groups": {"bosses": "player"}},
    }


async def test_an_operators_ids_can_equal_neither_anothers_nor_the_houses(settings, acme):
    bolt = acme | {"operator": "bolt", "audience": "bolt"}
    async with open_authenticator(settings(acme, bolt)) as tokens:
        claimed = BOSS, BOSS | {"aud": "bolt"}, BOSS | {"aud": "bolt", "sub": "acme:ann"}
        ids = [tokens.identify(token(STAFF, claims)).player_id for claims in claimed]
        assert ids == ["acme:ann", "bolt:ann", "bolt:acme:ann"]
        with refused(Reason.UNAUTHENTICATED, "another issuer's prefix"):
            tokens.identify(token(PLAYERS, ANN | {"sub": "acme:ann"}))


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"roles": {"groups": {"bosses": "cashier"}}}, "cannot grant cashier"),
        ({"operator": "house"}, "cannot name the operator house"),
        ({"operator": "ac:me"}, "operator: String should match"),
        ({"id_prefix": "a:"}, "whose name is its id_prefix"),
        ({"operator": None, "id_prefix": "acme:x"}, "begins as an operator's ids do"),
    ],
)
async def test_an_issuer_that_could_reach_beyond_its_operator_is_refused(
    settings, acme, change, problem
):
    wrong = {name: value for name, value in (acme | change).items() if value is not None}
    with pytest.raises(SetupError, match=problem):
        async with open_authenticator(settings(acme, wrong)):
            pass


async def test_a_prefix_within_another_cannot_reach_its_people(settings, staff):
    async with open_authenticator(
        settings(staff, staff | {"audience": "a", "id_prefix": "s"})
    ) as t:
        assert t.identify(token(STAFF, BOSS | {"aud": "a"})).subject == "sann"
        with refused(Reason.UNAUTHENTICATED, "another issuer's prefix"):
            t.identify(token(STAFF, BOSS | {"aud": "a", "sub": "taff:ann"}))


async def test_one_provider_s_machines_may_have_rules_of_their_own(settings, key_file):
    """Okta gives a machine's token the same audience as a player's, and no `uid`."""
    machines = {
        "issuer": PLAYERS,
        "audience": ["app-0", "app-1"],
        "audience_claim": "cid",
        "id_prefix": "app:",
        "public_key_file": key_file(PLAYERS),
        "roles": {"scp": {"pay": "cashier"}},
    }
    machine = {"aud": "room", "sub": "app-1", "cid": "app-1", "scp": ["pay"]}
    async with open_authenticator(settings(machines, jwt_id_claim="uid")) as tokens:
        cashier = tokens.identify(token(PLAYERS, machine))
        assert (cashier.subject, cashier.roles) == ("app:app-1", {Role.CASHIER})
        player = tokens.identify(token(PLAYERS, machine | ANN | {"uid": "00u1"}))
        assert (player.subject, player.roles) == ("00u1", {Role.PLAYER})


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"id_prefix": None}, r"\[0\] needs an id_prefix"),
        ({"id_prefix": "a b"}, r"\[0\].id_prefix"),
        ({"roles": None}, r"\[0\].roles: Field required"),
        ({"roles": {"a": {"b": "table"}}}, r"\[0\].roles cannot grant 'table'"),
        ({"audience": []}, r"\[0\].audience"),
        ({"idClaim": "uid"}, r"\[0\].idClaim"),
        ({"public_key_file": None}, r"\[0\] needs either"),
        ({"jwks_url": "https://staff.example"}, r"\[0\] needs either"),
        ({"public_key_file": __file__}, r"\[0\].public_key_file is not a PEM"),
        ({"public_key_file": None, "jwks_url": "ftp://a"}, r"\[0\].jwks_url must be an https"),
    ],
)
async def test_a_wrong_issuer_is_named(settings, staff, change, complaint):
    entry = {name: value for name, value in (staff | change).items() if value is not None}
    with pytest.raises(SetupError, match=f"GREEKHOLDEM_JWT_EXTRA_ISSUERS{complaint}"):
        await open_authenticator(settings(entry)).__aenter__()


async def test_several_issuers_need_a_list_a_role_map_and_no_local_key(settings, staff, key_file):
    for complaint, wrong in {
        "a JSON list": settings(jwt_extra_issuers=json.dumps(staff)),
        "needs GREEKHOLDEM_JWT_ROLES": settings(staff, jwt_roles=None),
        "a local stack's key": settings(staff | {"public_key_file": key_file(STAFF, LOCAL_MARK)}),
    }.items():
        with pytest.raises(SetupError, match=complaint):
            await open_authenticator(wrong).__aenter__()


async def test_doctor_warns_of_shared_ids_and_of_staff_roles_for_the_players_issuer(
    settings, staff
):
    async def warnings(given):
        async with open_authenticator(given) as tokens:
            found = advise(Subject("table"), given, tokens.issuers)
            return " ".join(each.detail for each in found if each.check == "issuers")

    both = '{"groups": {"customers": "player", "bosses": "admin"}}'
    assert await warnings(settings(staff)) == await warnings(settings(jwt_roles=both)) == ""
    assert "same id_prefix" in await warnings(settings(staff | {"id_prefix": ""}))
    assert f"{PLAYERS}, grants staff roles" in await warnings(settings(staff, jwt_roles=both))


async def test_the_manual_s_issuers_are_read(settings, key_file):
    entries = json.loads(blocks("deployment.md", "json")[-1])
    offline = [entry | {"jwks_url": None, "public_key_file": key_file(STAFF)} for entry in entries]
    async with open_authenticator(settings(*offline)) as tokens:
        machine = CASHIER | {"client_id": entries[1]["audience"]}
        cashier = tokens.identify(token(entries[1]["issuer"], machine, signer=STAFF))
        assert cashier.roles == {Role.CASHIER}
