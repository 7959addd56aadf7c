import re
from pathlib import Path

from greekholdem.dealer.main import DealerSettings
from greekholdem.table.settings import SettlementSettings, TableSettings
from greekholdem.web.settings import WebSettings

ROOT = Path(__file__).parents[3]
VARIABLE = re.compile(r"GREEKHOLDEM_[A-Z_]*[A-Z]")


def test_the_settings_page_lists_every_variable_and_no_other():
    services = (DealerSettings, TableSettings, SettlementSettings, WebSettings)
    fields = {field for settings in services for field in settings.model_fields}
    used = {f"GREEKHOLDEM_{field.upper()}" for field in fields}
    used |= {"GREEKHOLDEM_TEST_DATA", "GREEKHOLDEM_TEST_NEEDS_BROWSER"}
    for file in (*ROOT.glob("src/**/*.py"), *ROOT.glob("services/**/*.py")):
        used.update(VARIABLE.findall(file.read_text()))
    page = (ROOT / "docs/settings.md").read_text()
    assert set(re.findall(rf"^\| `({VARIABLE.pattern})`", page, re.MULTILINE)) == used


def test_the_images_get_the_versions_that_are_tested():
    pins = set((ROOT / "deploy/requirements.txt").read_text().splitlines())
    assert pins
    assert pins <= set((ROOT / "requirements-dev.txt").read_text().splitlines())
