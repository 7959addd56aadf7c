import pytest
from pydantic import ValidationError

from greekholdem.table.settings import TableSettings

REQUIRED = dict.fromkeys(("listen", "dealer_address", "wallet_address"), "127.0.0.1:1")
REQUIRED |= dict.fromkeys(("jwt_issuer", "jwt_audience", "database_url", "redis_url"), "any")


@pytest.mark.parametrize(
    ("given", "hinted"),
    [("Node.Example:443", "node.example:443"), ("fd00::7:7000", "[fd00::7]:7000")],
)
def test_a_public_address_is_given_to_clients_in_a_form_that_they_can_use(given, hinted):
    assert TableSettings(**REQUIRED, advertise_public=given).advertise_public == hinted


@pytest.mark.parametrize("given", ["0.0.0.0:7000", "[::]:7000", "node:0", "node", "https://node:1"])
def test_a_public_address_that_no_client_could_use_is_refused(given):
    with pytest.raises(ValidationError, match="advertise_public"):
        TableSettings(**REQUIRED, advertise_public=given)
