"""The dashboards, against the schema that Grafana publishes as TypeScript's types."""

import json
import shutil

import pytest
import yaml

from tests.support.manual import ROOT
from tests.support.production import program
from tests.support.programs import needed

SCHEMA = ROOT / "tests/deploy/grafana"
DASHBOARDS = {file.stem: file.read_text() for file in ROOT.glob("deploy/grafana/dashboards/*.json")}


@pytest.fixture(scope="module")
async def check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grafana") / "schema"
    shutil.copytree(SCHEMA, folder, ignore=shutil.ignore_patterns("node_modules"))
    await program(needed("npm"), "ci", "--prefix", folder)

    async def compile_(dashboards, fits):
        for name, text in dashboards.items():
            typed = f'export default {text.strip()} satisfies import("./schema.js").DashboardJson'
            (folder / f"{name}.ts").write_text(typed)
        flags = "--noEmit", "--strict", "--skipLibCheck", "--module", "preserve"
        files = (folder / f"{name}.ts" for name in dashboards)
        tsc = needed("node"), folder / "node_modules/typescript/bin/tsc", *flags, *files
        return await program("sh", "-c", '"$@" >&2', "sh", *tsc, succeeds=fits)

    return compile_


def test_the_schema_is_that_of_the_grafana_that_compose_runs():
    version = json.loads((SCHEMA / "package.json").read_text())["dependencies"]["@grafana/schema"]
    compose = yaml.safe_load((ROOT / "deploy/compose/compose.yaml").read_text())
    assert compose["services"]["grafana"]["image"] == f"grafana/grafana:{version}"
    assert "://" not in (SCHEMA / "package-lock.json").read_text()


async def test_every_dashboard_fits_the_schema(check):
    assert len(DASHBOARDS) == 4
    await check(DASHBOARDS, fits=True)


async def test_a_misspelt_field_or_an_unknown_value_does_not(check):
    slips = {
        "field": ('"fillOpacity"', '"fillOpacty"'),
        "value": ('"absolute"', '"relative"'),
        "panel": ('"timeseries"', '"graph"'),
    }
    broken = {name: DASHBOARDS["games"].replace(*slip) for name, slip in slips.items()}
    complaints = await check(broken, fits=False)
    assert [name for name in slips if f"/{name}.ts(" not in complaints] == []
