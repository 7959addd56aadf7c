import pytest

from greekholdem.runtime.auth.tokens import Issuer
from greekholdem.runtime.errors import SetupError
from greekholdem.stack.folder import DataFolder
from greekholdem.stack.services import Wiring, port_names
from greekholdem.web.accounts.providers import open_providers
from greekholdem.web.settings import WebSettings

REQUIRED = {
    "LISTEN": "127.0.0.1:0",
    "JWT_ISSUER": "issuer",
    "JWT_AUDIENCE": "audience",
    "TABLE_ADDRESS": "127.0.0.1:1",
    "WALLET_ADDRESS": "127.0.0.1:1",
}


@pytest.fixture
def given(monkeypatch):
    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"GREEKHOLDEM_{name}", value)

    return set_variables


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("BRAND_COLOR", "red; } body { display: none", "a colour in hex"),
        ("BRAND_LOGO_FILE", __file__, "whose name ends in .svg"),
        ("HELP_URL", "javascript:alert(1)", "an http or https URL"),
        ("TOKEN_RENEWAL_URL", "http://example.com/renew", "tokens in the clear"),
        ("OIDC_ISSUER", "id.example.com", "such as https://"),
    ],
)
def test_a_wrong_setting_is_named(given, name, value, cause):
    given(**REQUIRED, **{name: value})
    with pytest.raises(SetupError, match=f"GREEKHOLDEM_{name}: .*{cause}"):
        WebSettings.from_environment()


async def test_half_an_openid_client_is_refused(given):
    given(**REQUIRED, STAFF_OIDC_CLIENT_ID="console")
    with pytest.raises(SetupError, match="set both GREEKHOLDEM_STAFF_OIDC_ISSUER and"):
        async with open_providers(WebSettings.from_environment()):
            pass


def test_the_local_stack_hands_the_pages_settings_to_the_web_service(given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given(ALLOWED_ORIGINS="http://localhost:3000", BRAND_NAME="Lido", BRAND_LOGO_FILE="logo.png")
    ports = {name: number for number, name in enumerate(port_names(1, web=True))}
    wiring = Wiring(DataFolder(tmp_path), Issuer(Issuer.new_key()), ports, {}, "redis://")
    environment = wiring.environment("web", "web")
    assert environment["GREEKHOLDEM_ALLOWED_ORIGINS"] == "http://localhost:3000"
    assert environment["GREEKHOLDEM_BRAND_NAME"] == "Lido"
    assert environment["GREEKHOLDEM_BRAND_LOGO_FILE"] == str(tmp_path / "logo.png")
