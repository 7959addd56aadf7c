"""The operator's logo and colours, as files that every page links to."""

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from greekholdem.web.http.rendering import ROOT
from greekholdem.web.settings import LOGO_TYPES
from greekholdem.web.site import site_of


def text_color_on(color: str) -> str:
    """Black or white, whichever has the greater contrast by WCAG's measure."""
    parts = (part / 255 for part in bytes.fromhex(color[1:]))
    red, green, blue = (p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts)
    luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    return "#000" if (luminance + 0.05) / 0.05 > 1.05 / (luminance + 0.05) else "#fff"


async def _colors(request: Request) -> Response:
    settings, rules = site_of(request).settings, []
    if color := settings.brand_color:
        rules += [f"--brand: {color};", f"--on-brand: {text_color_on(color)};"]
    if settings.brand_felt_color:
        rules.append(f"--felt: {settings.brand_felt_color};")
    return Response(f":root {{ {' '.join(rules)} }}\n", media_type="text/css")


async def _logo(request: Request) -> Response:
    file = site_of(request).settings.brand_logo_file or ROOT / "static/icon.svg"
    cached = {"Cache-Control": "max-age=3600"}
    return FileResponse(file, headers=cached, media_type=LOGO_TYPES[file.suffix.lower()])


routes = [Route("/brand/colors.css", _colors), Route("/brand/logo", _logo)]
