"""Turns templates into pages. Every value is escaped."""

from pathlib import Path

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse

from greekholdem.money import DECIMALS
from greekholdem.web.site import site_of

ROOT = Path(__file__).parents[1]

templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader([ROOT / "templates", ROOT / "console/templates"]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals["currency_decimals"] = DECIMALS
templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False}  # Or Greek takes thrice the room.


def render(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    site = site_of(request)
    shared = {
        "request": request,
        "local": site.dev_login is not None,
        "lang": "en",
        "brand_name": site.settings.brand_name,
    }
    return HTMLResponse(templates.get_template(template).render(shared | values), status)
