import contextlib
import socket

import pytest

from greekholdem.stack import StackError
from greekholdem.stack.ports import HOST, Ports
from greekholdem.stack.services import port_names


@pytest.fixture
def ports():
    with contextlib.closing(Ports()) as claimed:
        yield claimed


@pytest.fixture
def taken():
    with socket.create_server((HOST, 0)) as listener:
        yield listener.getsockname()[1]


def test_a_claimed_port_is_refused_to_others_before_anything_listens(ports):
    port = ports.claim_any()
    assert port < 32_768
    assert not Ports().claim(port)


def test_free_ports_are_kept_and_taken_ones_replaced(ports, taken):
    free = ports.claim_any()
    ports.close()
    assigned = ports.assign(["dealer", "wallet"], {"dealer": taken, "wallet": free}, None)
    assert assigned["wallet"] == free
    assert assigned["dealer"] not in (taken, free)


def test_a_taken_base_port_is_named(ports, taken):
    with pytest.raises(StackError, match=f"port {taken} is in use"):
        ports.assign(["table-1"], {}, taken)


def test_a_row_must_fit_below_the_last_port(ports):
    with pytest.raises(StackError, match="65535 to 65536"):
        ports.assign(["table-1", "wallet"], {}, 65_535)


def test_more_table_nodes_move_no_other_port():
    assert port_names(3)[:10] == port_names(1)
    assert len(set(port_names(3))) == 14
