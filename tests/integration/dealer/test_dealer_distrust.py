import json
import time

import pytest

from greekholdem.dealer.keyring import Keyring
from greekholdem.dealer.keys import (
    PRIVATE_FILE,
    PUBLIC_FILE,
    distrust_keys,
    ensure_keys,
    read_generations,
    rotate_keys,
)
from greekholdem.fairness import Closing, PublicKeys, Signer, seal_hash
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import SetupError
from greekholdem.v1.audit_pb2 import GetPublicKeysRequest
from greekholdem.wire.seals import seal_from_proto
from tests.integration.dealer.test_dealer_keys import keys_command
from tests.support.house import MARK_MS
from tests.support.services import as_role

pytestmark = pytest.mark.usefixtures("unhurried")


def marks(folder):
    return PublicKeys.from_pem((folder / PUBLIC_FILE).read_text()).distrusted_since_ms


def distrust(folder, *arguments, since="2025-03-01"):
    return keys_command("distrust", "--keys-dir", folder, "--since", since, *arguments)


async def test_a_running_dealer_publishes_the_mark_and_closes_a_live_hand_with_a_new_key(
    dealer, folder, table, sql
):
    stolen = (await dealer.take(table.seal(), table.cut(), table.seal())).seal.key_id
    assert distrust(folder / "keys", stolen).exit_code == 0
    await dealer.close(table.closing())
    await dealer.take(table.seal(2))
    first, second = await dealer.attempts(table_id=table.id)
    new = read_generations(folder / "keys")[-1].name
    assert (first.key_ids, second.key_ids, len(first.secrets)) == ([stolen, new], [new], 2)
    closed_at = await sql.fetchval("SELECT closed_at FROM closings WHERE table_id = $1", table.id)
    assert first.changed_at_ms == int(closed_at.timestamp() * 1000)
    given = await dealer.audit.GetPublicKeys(GetPublicKeysRequest(), metadata=as_role(Role.AUDITOR))
    assert given.pem == (folder / "keys" / PUBLIC_FILE).read_text()
    assert marks(folder / "keys")[stolen] == MARK_MS


async def test_a_distrusted_key_cannot_pass_a_later_keys_live_hand_as_over(
    dealer, folder, table, sql
):
    stolen = Signer(read_generations(folder / "keys")[-1].signing_key)
    distrust(folder / "keys", stolen.key_id)
    seal = seal_from_proto((await dealer.take(table.seal(), table.cut(), table.seal())).seal)
    closing = Closing.sign(seal_hash(seal), bytes(32), False, stolen)
    await sql.execute(
        "INSERT INTO closings VALUES ($1, 1, 1, now(), $2, false, $3, $4)",
        *(table.id, closing.record_hash, closing.key_id, closing.signature),
    )
    [attempt] = await dealer.attempts(table_id=table.id)
    assert attempt.secrets == ()


def test_all_marks_keys_that_have_not_started_and_none_signs_whatever_the_clock(
    tmp_path, monkeypatch
):
    ensure_keys(tmp_path)
    rotate_keys(tmp_path, delay_s=60)
    distrust(tmp_path, "--all")
    *stolen, new = read_generations(tmp_path)
    assert marks(tmp_path) == {stolen[0].name: MARK_MS, stolen[1].name: MARK_MS}
    for now_s in new.starts_at_s - 5, new.starts_at_s + 120:
        monkeypatch.setattr(time, "time", lambda now_s=now_s: now_s)
        assert Keyring(tmp_path).signer.key_id == new.name


def test_a_retired_key_is_marked_without_a_rotation_and_its_mark_only_moves_back(tmp_path):
    ensure_keys(tmp_path)
    rotate_keys(tmp_path)
    old, current = (each.name for each in read_generations(tmp_path))
    assert "Other keys are still trusted" in distrust(tmp_path, old).stdout
    assert "since 2025-03-01T00:00:00Z" in distrust(tmp_path, old, since="2025-03-02").stdout
    distrust(tmp_path, old, since="2025-02-28T23:59")
    listed = json.loads(keys_command("list", "--keys-dir", tmp_path, "--json").stdout)
    assert [(key["key_id"], key["in_use"], key["distrusted_since_ms"]) for key in listed] == [
        (old, False, MARK_MS - 60_000),
        (current, True, None),
    ]
    rotate_keys(tmp_path)
    assert marks(tmp_path) == {old: MARK_MS - 60_000}


def test_a_mistake_marks_nothing(tmp_path):
    ensure_keys(tmp_path)
    [first] = before = read_generations(tmp_path)
    with pytest.raises(SetupError, match="has no key 'abc'"):
        distrust(tmp_path, first.name, "abc")
    with pytest.raises(SetupError, match="in the future"):
        distrust(tmp_path, "--all", since="2999-01-01")
    assert distrust(tmp_path).exit_code == distrust(tmp_path, first.name, "--all").exit_code == 2
    assert distrust(tmp_path, "--all", since="yesterday").exit_code == 2
    assert read_generations(tmp_path) == before


def test_a_folder_with_no_trusted_key_to_sign_with_does_not_open(tmp_path):
    ensure_keys(tmp_path)
    distrust_keys(tmp_path, None, 0)
    stored = json.loads((tmp_path / PRIVATE_FILE).read_text())
    del stored["generations"][-1]
    (tmp_path / PRIVATE_FILE).write_text(json.dumps(stored))
    with pytest.raises(SetupError, match="is damaged"):
        Keyring(tmp_path)
