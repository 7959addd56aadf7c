import json
import os
import shutil
from pathlib import Path

from tests.support.production import PROGRAM, program
from tools.pinned import pinned

ROOT = Path(__file__).parents[2]


async def test_the_prepared_compose_file_is_valid_and_all_that_it_names_exists(tmp_path):
    private = shutil.ignore_patterns(".env", "secrets")
    folder = shutil.copytree(ROOT / "deploy", tmp_path / "deploy", ignore=private) / "compose"
    config = (await pinned("docker-compose"), "-f", folder / "compose.yaml", "config")
    assert "required variable" in await program(*config, succeeds=False)
    await program(folder / "prepare", env={"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"})
    for service in json.loads(await program(*config, "--format=json"))["services"].values():
        if "build" in service:
            assert (ROOT / service["build"]["dockerfile"]).is_file()
            assert json.loads(service["environment"]["GREEKHOLDEM_JWT_ROLES"])
        sources = [v["source"] for v in service.get("volumes", ()) if v["type"] == "bind"]
        missing = [s for s in sources if not os.access(s, os.F_OK)]
        # Git keeps no empty folder, and Docker makes a missing one.
        assert set(missing) <= {str(tmp_path / "deploy/grafana/dashboards")}
