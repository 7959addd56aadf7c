import json
import os
import re
import shutil
from pathlib import Path

import yaml

from tests.support.production import PROGRAM, program
from tools.pinned import pinned

ROOT = Path(__file__).parents[2]
PRIVATE = "DATABASE|REDIS|INTERNAL|LOCAL_ISSUER"


async def test_the_prepared_compose_file_is_valid_and_all_that_it_names_exists(tmp_path):
    private = shutil.ignore_patterns(".env", "secrets")
    folder = shutil.copytree(ROOT / "deploy", tmp_path / "deploy", ignore=private) / "compose"
    config = (await pinned("docker-compose"), "-f", folder / "compose.yaml", "config")
    assert "required variable" in await program(*config, succeeds=False)
    await program(folder / "prepare", env={"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"})
    services = json.loads(await program(*config, "--format=json"))["services"]
    for service in services.values():
        if "build" in service:
            assert (ROOT / service["build"]["dockerfile"]).is_file()
            assert json.loads(service["environment"]["GREEKHOLDEM_JWT_ROLES"])
        sources = [v["source"] for v in service.get("volumes", ()) if v["type"] == "bind"]
        assert [s for s in sources if not os.access(s, os.F_OK)] == []

    scraped = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    assert {
        target: group["labels"]["service"]
        for group in scraped["scrape_configs"][0]["static_configs"]
        for target in group["targets"]
    } == {f"{name}:7003": each["command"][1] for name, each in services.items() if "build" in each}
    assert [name for name in services["web"]["environment"] if re.search(PRIVATE, name)] == []
