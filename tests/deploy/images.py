"""Builds the images with buildah, and plays the Compose room's hand on them. It needs root.

It takes minutes, so it runs only when it is named: see docs/deployment.md.
"""

import json
import secrets

import pytest

from tests.deploy.test_compose import (  # noqa: F401
    browser,
    folder,
    new_page,
    room,
    test_two_people_sign_in_and_play_by_the_manual_s_steps,
)
from tests.support.manual import ROOT
from tests.support.production import Container, program
from tests.support.programs import needed

pytestmark = pytest.mark.timeout(1800)

OWNER = "12345:12345"  # Like whoever ran `prepare`, unknown to the image.
CHROOT = "--isolation=chroot"  # It needs no container runtime, and shares the host's network.


@pytest.fixture
async def container():
    buildah, made = needed("buildah"), []

    async def from_image(name, service, swaps):
        kind = service["command"][1]
        image, file = f"localhost/greekholdem-{kind}", ROOT / service["build"]["dockerfile"]
        await program(buildah, "build", CHROOT, "--layers", "--file", file, "--tag", image, ROOT)
        inspected = json.loads(await program(buildah, "inspect", "--type=image", image))
        config = inspected["OCIv1"]["config"]
        assert config["Cmd"] == service["command"]
        own = f"greekholdem-{name}-{secrets.token_hex(4)}"
        await program(buildah, "from", "--name", own, image)
        made.append(own)

        env = dict(service["environment"])
        for old, new in swaps.items():
            env = {variable: value.replace(old, new) for variable, value in env.items()}
        arguments = ["run", CHROOT, f"--user={OWNER}", "--cap-drop=ALL"]
        arguments += [f"--env={variable}={value}" for variable, value in env.items()]
        for volume in service["volumes"]:
            await program("chown", "-R", OWNER, volume["source"])
            arguments.append(f"--volume={volume['source']}:{volume['target']}:ro")
        command = [*config["Entrypoint"], *config["Cmd"]]
        return Container(name, [*arguments, own, "--", *command], env, buildah)

    yield from_image
    for own in made:
        await program(buildah, "rm", own)
