import pytest
import typer

from greekholdem.cli.target import Target

ADDRESSES = ["127.0.0.1:7000"]


@pytest.mark.parametrize("pasted", ["a.b.c", "Bearer a.b.c", '"a.b.c"', "a.b.c\r\n"])
def test_wallet_commands_take_a_pasted_token_as_table_commands_do(pasted):
    assert Target.of(None, ADDRESSES, token=pasted).token == "a.b.c"
    assert Target.of_wallet(None, ADDRESSES, None, pasted).token == "a.b.c"


def test_wallet_commands_refuse_a_token_that_no_header_can_carry():
    with pytest.raises(typer.BadParameter, match="not a JWT"):
        Target.of_wallet(None, ADDRESSES, None, "a.b\N{HORIZONTAL ELLIPSIS}")
