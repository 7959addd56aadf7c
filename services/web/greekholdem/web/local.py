"""What the local stack's door offers. These routes exist only where there is a door."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from greekholdem.web import sessions
from greekholdem.web.door import LocalDoor
from greekholdem.web.forms import read_form
from greekholdem.web.sessions import STAFF_ROLES, Kind
from greekholdem.web.sign_in import destination


def routes(door: LocalDoor) -> list[Route]:
    async def enter_as_staff(request: Request) -> Response:
        form = await read_form(request)
        response = RedirectResponse(destination(form.get("next", "/console/")), 303)
        await sessions.begin(request, response, Kind.STAFF, door.token("operator", STAFF_ROLES))
        return response

    return [Route("/local/staff", enter_as_staff, methods=["POST"])]
