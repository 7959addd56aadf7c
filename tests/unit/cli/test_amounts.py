"""No command takes 5.00 for five cents."""

import pytest
import typer

from greekholdem.cli.main import app


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("tables list --min-small-blind 5.00", "write 5.00 as 500"),
        ("tables list --max-small-blind 5.00", "write 5.00 as 500"),
        ("tables list --min-small-blind -1", "not from 0"),
        ("bots --rake-bps 5.0", "write 5% as 500"),
        ("bots --rake-bps 10001", "not from 0 to 10000"),
        ("adjustments propose ann EUR --amount 5.00 --key a --reason b", "write 5.00 as 500"),
        ("protection limit ann loss day EUR 5.00 --reason b", "write 5.00 as 500"),
    ],
)
def test_an_amount_must_be_a_whole_number_in_range(line, words):
    with pytest.raises(typer.BadParameter, match=words):
        app(line.split(), standalone_mode=False)
