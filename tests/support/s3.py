"""A real S3-compatible server on loopback: SeaweedFS."""

import asyncio
import contextlib
import json
import os
import secrets
import shutil
from dataclasses import dataclass

from obstore.store import S3Store

from tests.support.servers import free_port
from tests.support.stack import eventually
from tools.pinned import pinned

BUCKET = "history"


@dataclass
class S3:
    env: dict

    def store(self, prefix=None):
        config = {name.lower(): value for name, value in self.env.items()}
        retries = {"max_retries": 0}
        options = {"allow_http": True, "timeout": "5s"}
        return S3Store(
            BUCKET, prefix=prefix, config=config, client_options=options, retry_config=retries
        )

    async def files(self, prefix):
        store = self.store(prefix)
        names = [each["path"] for each in await store.list_async().collect_async()]
        return {name: bytes(await (await store.get_async(name)).bytes_async()) for name in names}


@contextlib.asynccontextmanager
async def s3_server(folder):
    key, secret = secrets.token_hex(8), secrets.token_hex(16)
    login = {"name": "room", "credentials": [{"accessKey": key, "secretKey": secret}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [login | {"actions": ["Admin"]}]}))
    (data := folder / "data").mkdir()
    with contextlib.ExitStack() as exits, (folder / "weed.log").open("wb") as log:
        parts = [f"{part}.port" for part in ("master", "volume", "filer", "s3")]
        ports = {
            name: exits.enter_context(free_port())
            for name in (*parts, *(f"{part}.grpc" for part in parts))
        }
        server = await asyncio.create_subprocess_exec(
            *(await pinned("weed"), "server", "-s3", f"-dir={data}", "-s3.config=s3.json"),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-master.peers=none"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0"),
            "-master.telemetry=false",
            *(f"-{name}={port}" for name, port in ports.items()),
            cwd=folder,
            env=os.environ | {"HOME": str(folder), "no_proxy": "127.0.0.1"},
            stdout=log,
            stderr=log,
        )
        s3 = S3(
            {
                "AWS_ENDPOINT": f"http://127.0.0.1:{ports['s3.port']}",
                "AWS_ACCESS_KEY_ID": key,
                "AWS_SECRET_ACCESS_KEY": secret,
                "AWS_REGION": "us-east-1",
            }
        )

        async def takes_a_file():  # An admin's first file makes its bucket.
            assert server.returncode is None, (folder / "weed.log").read_text()[-2000:]
            with contextlib.suppress(Exception):
                return await s3.store().put_async("ready", b"yes")

        try:
            await eventually(takes_a_file, every_s=0.2)
            yield s3
        finally:
            with contextlib.suppress(ProcessLookupError):
                server.kill()
            await server.wait()
            shutil.rmtree(data)
