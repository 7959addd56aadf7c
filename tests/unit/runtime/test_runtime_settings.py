import os
from pathlib import Path

import pytest

from greekholdem.cli.deployment.services import prepare_environment
from greekholdem.cli.options.target import Target
from greekholdem.runtime.config import urls
from greekholdem.runtime.config.environment import otel_variables
from greekholdem.runtime.config.settings import Settings, is_loopback
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.rpc.channels import open_channel
from greekholdem.stack import StackError
from greekholdem.stack.external import external_postgres, external_redis
from greekholdem.table.settings import TableSettings


@pytest.fixture
def environment(monkeypatch):
    variables = {
        "GREEKHOLDEM_LISTEN": " 127.0.0.1:7000\n",
        "GREEKHOLDEM_DATABASE_URL": "postgresql://wallet:secret@127.0.0.1/wallet",
        "GREEKHOLDEM_REDIS_URL": "redis://:secret@127.0.0.1",
        "GREEKHOLDEM_JWT_ISSUER": "issuer",
        "GREEKHOLDEM_JWT_AUDIENCE": "audience",
        "GREEKHOLDEM_JWT_PUBLIC_KEY_FILE": __file__,
        "GREEKHOLDEM_LOG_LEVEL": "DEBUG",
        "GREEKHOLDEM_TLS_CERT_FILE": "",
    }
    monkeypatch.setattr(os, "environ", variables)
    return variables


def test_settings_forgive_spaces_case_and_blanks_and_print_no_password(environment):
    settings = Settings.from_environment()
    assert (settings.listen, settings.log_level) == ("127.0.0.1:7000", "debug")
    assert settings.tls_cert_file is None
    assert "secret" not in repr(settings)


def test_every_wrong_variable_is_named_at_once(environment, tmp_path):
    wrong = {
        "GREEKHOLDEM_LISTEN": "7000",
        "GREEKHOLDEM_METRICS_LISTEN": "localhost:70000",
        "GREEKHOLDEM_JWT_ISSUER": "",
        "GREEKHOLDEM_JWT_PUBLIC_KEY_FILE": str(tmp_path / "missing"),
        "GREEKHOLDEM_LOG_LEVEL": "loud",
    }
    environment.update(wrong)
    with pytest.raises(SetupError) as caught:
        Settings.from_environment()
    assert [name for name in wrong if name not in str(caught.value)] == []
    assert "secret" not in str(caught.value)


def test_loopback_is_told_from_the_rest():
    assert all(map(is_loopback, ["127.0.0.1:1", "[::1]:1", "localhost:1"]))
    assert not any(map(is_loopback, ["0.0.0.0:1", "[::]:1", "localhost.example:1"]))


@pytest.mark.parametrize("addresses", [[], ["localhost"], ["localhost:1", "localhost"]])
def test_unusable_addresses_open_no_channel(addresses):
    with pytest.raises(SetupError, match="address"):
        open_channel(addresses)


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("GREEKHOLDEM_JWT_ISSUER", '"https://id.example"'),
        ("GREEKHOLDEM_JWT_ISSUER", " 'https://id.example' \r"),
        ("GREEKHOLDEM_JWT_ISSUER", "\u201chttps://id.example\u201d\xa0"),
        ("greekholdem_jwt_issuer", "https://id.example"),
        ("\ufeffGREEKHOLDEM_JWT_ISSUER ", " https://id.example"),
    ],
)
def test_a_variable_is_read_as_it_was_meant(environment, name, typed):
    del environment["GREEKHOLDEM_JWT_ISSUER"]
    environment[name] = typed
    assert Settings.from_environment().jwt_issuer == "https://id.example"


def test_words_addresses_and_paths_are_read_as_they_were_meant(environment):
    environment |= {
        "HOME": str(Path(__file__).parent),
        "GREEKHOLDEM_JWT_PUBLIC_KEY_FILE": f"~/{Path(__file__).name}",
        "GREEKHOLDEM_LISTEN": "LocalHost:7000",
        "GREEKHOLDEM_TLS_BY_MESH": '"Yes"',
        "GREEKHOLDEM_LOG_LEVEL": "Warn",
        "GREEKHOLDEM_LEASE_S": "'2.5'",
        "GREEKHOLDEM_DEALER_ADDRESS": "a:1, b:2; [::1]:3,",
        "GREEKHOLDEM_WALLET_ADDRESS": "c:1",
    }
    read = TableSettings.from_environment()
    assert (read.listen, read.tls_by_mesh, read.log_level) == ("localhost:7000", True, "warning")
    assert (read.lease_s, read.dealer_address) == (2.5, "a:1,b:2,[::1]:3")
    assert read.jwt_public_key_file == Path(__file__)
    environment["GREEKHOLDEM_WALLET_ADDRESS"] = "http://wallet:7001"
    with pytest.raises(SetupError, match="GREEKHOLDEM_WALLET_ADDRESS: expected host:port"):
        TableSettings.from_environment()


def test_one_variable_in_two_letter_cases_is_refused(environment):
    environment["greekholdem_jwt_issuer"] = "another"
    with pytest.raises(SetupError, match="GREEKHOLDEM_JWT_ISSUER is set twice"):
        Settings.from_environment()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("GREEKHOLDEM_LEASE", "GREEKHOLDEM_LEASE_S"),
        ("GREEKHOLDEM_METRIC_LISTEN", "GREEKHOLDEM_METRICS_LISTEN"),
        ("GREEKHOLDEM_JWK_URL", "GREEKHOLDEM_JWKS_URL"),
        ("GREEK_HOLDEM_MAX_UNSETTLED", "GREEKHOLDEM_MAX_UNSETTLED"),
        ("GREKHOLDEM_ADVERTISE", "GREEKHOLDEM_ADVERTISE"),
    ],
)
def test_a_misspelt_variable_is_refused_with_the_right_name(environment, typed, meant):
    environment[typed] = "secret"
    with pytest.raises(SetupError) as caught:
        prepare_environment(None)
    assert str(caught.value) == f"{typed} is not a setting: did you mean {meant}?"


def test_another_service_s_variable_passes_and_a_strange_one_is_only_reported(environment):
    environment |= {"GREEKHOLDEM_KEYS_DIR": "keys", "GREEKHOLDEM_TABLE_SERVICE_PORT": "7000"}
    assert prepare_environment(None) == ["GREEKHOLDEM_TABLE_SERVICE_PORT"]


ENV_FILE = """\
# Salle de Zürich
export GREEKHOLDEM_LISTEN = 127.0.0.1:9  # the environment's wins
greekholdem_jwt_roles='{"groups":
  {"vip": "player"}}'

GREEKHOLDEM_JWKS_URL="https://id.example/keys#a"
EDITOR=vi
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_an_env_file_is_read_however_it_was_saved(environment, tmp_path, encoding, newline):
    (tmp_path / ".env").write_text(ENV_FILE, encoding, newline=newline)
    assert prepare_environment(tmp_path / ".env") == []
    read = Settings.from_environment()
    assert (read.listen, read.jwks_url) == ("127.0.0.1:7000", "https://id.example/keys#a")
    assert read.jwt_roles == '{"groups":\n  {"vip": "player"}}'
    assert "EDITOR" not in environment


def test_an_env_file_may_switch_tracing_on_and_yields_to_the_environment(environment, tmp_path):
    environment |= {"OTEL_SERVICE_NAME": "mine", "OTEL_TRACES_EXPORTER": ""}
    lines = "OTEL_SERVICE_NAME=other", "otel_traces_exporter = 'otlp'", "OTEL_LOG_LEVEL=${LEVEL}"
    (tmp_path / ".env").write_text("\n".join([ENV_FILE, *lines]), "utf-16")
    assert prepare_environment(tmp_path / ".env") == []
    assert otel_variables() == {"OTEL_SERVICE_NAME": "mine", "OTEL_TRACES_EXPORTER": "otlp"}


def test_no_break_spaces_from_a_web_page_are_spaces(environment, tmp_path):
    (tmp_path / ".env").write_text('GREEKHOLDEM_JWT_ROLES\xa0=\xa0{"é":\xa0{}}', "utf-8")
    prepare_environment(tmp_path / ".env")
    assert Settings.from_environment().jwt_roles == '{"é": {}}'


@pytest.mark.parametrize(
    "line",
    [
        "GREEKHOLDEM_REDIS_URL: redis://:secret@host",
        "set GREEKHOLDEM_REDIS_URL=redis://:secret@host",
        'GREEKHOLDEM_REDIS_URL="redis://:secret@host',
        'GREEKHOLDEM_REDIS_URL="redis://:secret@host\nGREEKHOLDEM_LOG_LEVEL=info"',
        "GREEKHOLDEM_REDIS_URL=redis://:${secret}@host",
        "GREEKHOLDEM_REDIS_URL=redis://:secreté@host",
    ],
)
def test_a_bad_line_is_named_and_not_quoted(environment, tmp_path, line):
    (tmp_path / ".env").write_text(f"GREEKHOLDEM_LEASE_S=2\n\n{line}\n", "cp1252")
    with pytest.raises(SetupError, match=r"line 3 \(GREEKHOLDEM_REDIS_URL\)") as caught:
        prepare_environment(tmp_path / ".env")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("scheme", ["postgres", "POSTGRESQL", "postgresql+asyncpg"])
def test_every_common_postgres_scheme_is_taken(scheme):
    rest = "://u:p%40@a:1,b:2/d?sslmode=require"
    assert urls.database_url(scheme + rest) == "postgresql" + rest


@pytest.mark.parametrize("password", ["secret@x", "1/secret", "secret#x", "1?secret", "[secret"])
@pytest.mark.parametrize("scheme", ["postgres", "redis"])
def test_punctuation_in_a_password_never_names_another_host(scheme, password):
    read = urls.redis_url if scheme == "redis" else urls.database_url
    with pytest.raises(SetupError, match=r"_URL.*percent-encoded") as caught:
        read(f"{scheme}://user:{password}@host/0")
    assert "secret" not in str(caught.value)


async def test_the_local_stack_s_own_urls_are_refused_without_their_passwords(environment):
    for scheme, given in (("postgres", external_postgres), ("redis", external_redis)):
        name = f"GREEKHOLDEM_STACK_{scheme.upper()}_URL"
        environment[name] = f"{scheme}://user:secret/x@127.0.0.1:1/0"
        with pytest.raises(StackError, match=name) as caught:
            await given()
        assert "secret" not in str(caught.value)


@pytest.mark.parametrize("typed", ["a.b.c\r", '"a.b.c"', "Bearer a.b.c"])
def test_a_token_is_taken_as_it_was_pasted(typed):
    assert Target.of(None, ["127.0.0.1:1"], token=typed).token == "a.b.c"
