"""How operators' names are looked up. Every name here is answered by the test."""

import asyncio
import os
import socket
import threading
from contextlib import aclosing

import pytest

from greekholdem.wallet.operators.http import Http

ANSWER = b'HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 13\r\n\r\n{"balance":1}'


@pytest.fixture
def asked(monkeypatch):
    names, ended = [], threading.Event()

    def getaddrinfo(host, *_, **__):
        names.append(host)
        if host == "hangs.test":
            ended.wait(30)
        if host != "sound.test":
            raise socket.gaierror(socket.EAI_NONAME, "no such name")
        return [(socket.AF_INET, 0, 0, "", (each, 0)) for each in ("::1", "127.0.0.1")]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    yield names
    ended.set()


async def answer(reader, writer):
    await reader.readuntil(b"{}")
    writer.write(ANSWER)
    writer.close()


async def test_a_name_that_hangs_takes_one_look_up_and_holds_up_no_other_operator(asked):
    async with aclosing(Http()) as http, await asyncio.start_server(answer, "127.0.0.1") as server:
        port = server.sockets[0].getsockname()[1]
        dead = (http.post(f"http://hangs.test:{port}", None, {}, "{}", 0.5) for _ in range(40))
        assert {str(each) for each in await asyncio.gather(*dead)} == {"no answer in 0.5 s"}
        sound = await http.post(f"http://sound.test:{port}", None, {}, "{}")
    assert (sound.balance, asked) == (1, ["hangs.test", "sound.test"])


async def test_a_name_that_is_not_found_is_looked_up_again(asked):
    async with aclosing(Http()) as http:
        for _ in range(2):
            assert "no such name" in str(await http.post("http://gone.test", None, {}, "{}"))
    assert asked == ["gone.test"] * 2
