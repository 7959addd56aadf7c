"""The pages that users read, and the code in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md")]


def blocks(page, language):
    """The fenced blocks of a page under docs/, which must have some."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found, f"{page} has no {language} block"
    return found


async def run_snippet(code, **names):
    """Runs Python that may await, as if `names` had been defined before it."""
    indented = "".join(f"    {line}\n" for line in code.splitlines())
    exec(f"async def snippet():\n{indented}", names)
    await names["snippet"]()
