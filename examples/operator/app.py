"""A small operator for a local stack: sign-in, a wallet and a webhook receiver.

python examples/operator/app.py --stack .stack
"""

import argparse
import csv
import io
import json
import time
from html import escape
from pathlib import Path
from urllib.parse import parse_qs

import jwt
import uvicorn
from standardwebhooks import Webhook, WebhookVerificationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route
from wallet import Body, Wallet

CALLS = ("balance", "debit", "credit", "rollback")
PAGE = '<!doctype html><meta name="viewport" content="width=device-width"><title>Operator</title>{}'


class Operator:
    def __init__(self, stack: Path, wallet: Wallet) -> None:
        self.stack = stack
        self.wallet = wallet

    def about_stack(self, field: str) -> str:
        """Read each time, so that the stack may start later."""
        try:
            value = json.loads((self.stack / "stack.json").read_bytes())[field]
        except FileNotFoundError:
            value = None
        if not value:
            raise HTTPException(503, f"no stack with an operator is running in {self.stack}")
        return value

    async def verified(self, request: Request) -> Body:
        try:
            secret = self.about_stack("operator_secret")
            return Webhook(secret).verify(await request.body(), dict(request.headers))
        except WebhookVerificationError as error:
            raise HTTPException(401, str(error)) from None

    async def wallet_call(self, request: Request) -> Response:
        if (call := request.path_params["call"]) not in CALLS:
            raise HTTPException(404)
        status, answer = self.wallet.answer(call, await self.verified(request))
        return JSONResponse(answer, status)

    async def webhook(self, request: Request) -> Response:
        event = await self.verified(request)
        self.wallet.take_event(request.headers["webhook-id"], event)
        return Response(status_code=204)

    async def home(self, _: Request) -> Response:
        form = """<h1>An example operator</h1><form method="post" action="/sign-in">
            <label>Your name <input name="name" required maxlength="40"></label>
            <button>Sign in</button></form><p><a href="/statement.csv">Statement</a>"""
        return HTMLResponse(PAGE.format(form))

    async def sign_in(self, request: Request) -> Response:
        """It believes any name. Yours checks a password, and signs with a key of its own."""
        name = parse_qs((await request.body()).decode()).get("name", [""])[0].strip()
        if not name:
            raise HTTPException(400, "a name is required")
        room = self.about_stack("console_url").removesuffix("/console/")
        now = int(time.time())
        claims = {"iss": "greekholdem-local", "aud": "greekholdem", "iat": now, "exp": now + 43_200}
        key = (self.stack / "keys/issuer.pem").read_bytes()
        token = jwt.encode({**claims, "sub": name, "roles": ["player"]}, key, "EdDSA")
        form = f"""<h1>Hello, {escape(name)}</h1><form method="post" action="{room}/sign-in">
            <input type="hidden" name="token" value="{token}"><button>Play poker</button></form>"""
        return HTMLResponse(PAGE.format(form))

    async def statement(self, _: Request) -> Response:
        """What `greekholdem operator compare` reads."""
        columns = "transaction_id", "type", "player_id", "currency", "amount"
        rows = self.wallet.db.execute(f"SELECT {', '.join(columns)} FROM calls ORDER BY at")
        text = io.StringIO()
        for row in (columns, *rows):  # A spreadsheet would run a name that begins as a formula.
            risky = (isinstance(cell, str) and cell.startswith(tuple("=+-@")) for cell in row)
            csv.writer(text).writerow(f"'{c}" if r else c for c, r in zip(row, risky, strict=True))
        return Response(text.getvalue(), media_type="text/csv")

    def app(self) -> Starlette:
        return Starlette(
            routes=[
                Route("/", self.home),
                Route("/sign-in", self.sign_in, methods=["POST"]),
                Route("/wallet/{call}", self.wallet_call, methods=["POST"]),
                Route("/webhooks", self.webhook, methods=["POST"]),
                Route("/statement.csv", self.statement),
            ]
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="An operator for a local stack.")
    parser.add_argument("--stack", type=Path, default=Path(".stack"), help="the stack's folder")
    parser.add_argument("--database", type=Path, default=Path("operator.sqlite"))
    parser.add_argument("--port", type=int, default=8100)
    options = parser.parse_args()
    operator = Operator(options.stack, Wallet(options.database))
    uvicorn.run(operator.app(), port=options.port, access_log=False)
