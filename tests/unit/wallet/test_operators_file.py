import base64
import hmac
from datetime import UTC, datetime

import pytest

from greekholdem.runtime.errors import SetupError
from greekholdem.wallet.ledger.calls import CallType
from greekholdem.wallet.operators.answers import ANSWER_TIMEOUT_S
from greekholdem.wallet.operators.config import OperatorsFile, new_secret
from greekholdem.wallet.operators.http import signed
from greekholdem.wallet.operators.sender import POLL_S, wait_ms

SECRET = new_secret()
SOUND = f'[acme]\nwallet_url = "https://wallet.example/poker/"\nsecrets = ["{SECRET}"]\n'


def read(tmp_path, text, encoding="utf-8"):
    (file := tmp_path / "operators.toml").write_text(text, encoding)
    return OperatorsFile(file, frozenset({"acme"}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_says_whose_money_is_elsewhere(tmp_path, encoding):
    file = read(tmp_path, SOUND, encoding)
    assert file.endpoints["acme"].wallet_url == "https://wallet.example/poker"
    ids = "acme:ann", "acme:bolt:ann", "ann", "bolt:ann", "acme"
    assert [each for each in ids if file.operators.keep_money_of(each)] == list(ids[:2])
    assert SECRET not in repr(file.endpoints)


@pytest.mark.parametrize(
    ("right", "wrong", "problem"),
    [
        ("[acme]", "[acne]", r"\[acne\], which is neither"),
        ("https:", "http:", "acme.wallet_url: must be an https:// address"),
        ("//wallet", "//me:pass@wallet", "no password"),
        ("poker/", "poker?key=1", "no query"),
        ("wallet_url", "walet_url", "acme.walet_url: Extra inputs"),
        ("whsec_", "", "acme.secrets.0: must be whsec_"),
        ('"]', "", "line 3"),
    ],
)
def test_a_fault_is_named_without_the_secret(tmp_path, right, wrong, problem):
    with pytest.raises(SetupError, match=problem) as caught:
        read(tmp_path, SOUND.replace(right, wrong))
    assert SECRET[6:] not in str(caught.value)


def test_a_file_that_is_half_written_moves_no_player_to_our_wallet(tmp_path):
    file = read(tmp_path, SOUND)
    (tmp_path / "operators.toml").write_text("")
    with pytest.raises(SetupError, match="has lost the wallet_url of acme"):
        file.reload()
    assert file.operators.with_wallet == {"acme"}


def test_a_signature_is_as_standard_webhooks_specifies():
    headers = signed([SECRET], "id", "{}", datetime.fromtimestamp(1_800_000_000.9, UTC))
    digest = hmac.digest(base64.b64decode(SECRET[6:]), b"id.1800000000.{}", "sha256")
    signature = f"v1,{base64.b64encode(digest).decode()}"
    assert list(headers.values()) == ["id", "1800000000", signature]


def test_the_waits_between_tries_keep_our_promises():
    longest_s = {call: max(wait_ms(call, n) for n in range(1, 10_000)) / 1000 for call in CallType}
    assert longest_s[CallType.DEBIT] + POLL_S < 1
    assert longest_s[CallType.CREDIT] == longest_s[CallType.ROLLBACK] < 60 - ANSWER_TIMEOUT_S
