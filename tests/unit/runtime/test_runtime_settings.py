import os

import pytest

from greekholdem.runtime.channels import open_channel
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.settings import Settings, is_loopback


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
