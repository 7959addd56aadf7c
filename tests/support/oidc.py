"""Authlib's authorization server on loopback, as a strict provider whose tokens a stack accepts.

It checks the client's secret and PKCE, and a code or a refresh token is good for one use.
"""

import contextlib
import threading
from dataclasses import dataclass, field
from types import SimpleNamespace

import flask
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import ClientMixin, grants
from authlib.oauth2.rfc7009 import RevocationEndpoint
from authlib.oauth2.rfc7636 import CodeChallenge
from werkzeug.serving import make_server

CLIENT_ID, CLIENT_SECRET = "card-room", "hush"
FORM = '<form method="post"><label>User <input name="user"></label><button>Authorize</button>'


@dataclass
class OidcProvider:
    issuer: str = ""
    codes: dict = field(default_factory=dict)
    refresh_tokens: dict = field(default_factory=dict)  # those that are still good


class _Client(ClientMixin):
    def get_client_id(self):
        return CLIENT_ID

    def check_client_secret(self, secret):
        return secret == CLIENT_SECRET

    def check_endpoint_auth_method(self, method, endpoint):
        return method == "client_secret_basic"

    def check_redirect_uri(self, uri):
        return uri.endswith("/sign-in/callback")

    def get_allowed_scope(self, scope):
        return scope

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return True


def _record(user, **fields):
    answers = {"get_scope": lambda: "openid", "check_client": lambda _: True}
    return SimpleNamespace(user=user, **answers, **fields)


def _server(app, provider):
    class Code(grants.AuthorizationCodeGrant):
        def save_authorization_code(self, code, request):
            asked = dict(request.payload.data)
            challenge = {name: asked[name] for name in ("code_challenge", "code_challenge_method")}
            uri = asked["redirect_uri"]
            provider.codes[code] = _record(request.user, get_redirect_uri=lambda: uri, **challenge)

        def query_authorization_code(self, code, client):
            return provider.codes.pop(code, None)

        def delete_authorization_code(self, record):
            pass

        def authenticate_user(self, record):
            return record.user

    class Refresh(grants.RefreshTokenGrant):
        INCLUDE_NEW_REFRESH_TOKEN = True

        def authenticate_refresh_token(self, token):
            return provider.refresh_tokens.get(token)

        def authenticate_user(self, record):
            return record.user

        def revoke_old_credential(self, record):
            del provider.refresh_tokens[record.token]

    class Revocation(RevocationEndpoint):
        def query_token(self, token, hint):
            return provider.refresh_tokens.get(token)

        def revoke_token(self, record, request):
            del provider.refresh_tokens[record.token]

    def save(tokens, request):
        token = tokens["refresh_token"]
        provider.refresh_tokens[token] = _record(request.user, token=token)

    server = AuthorizationServer(app, {CLIENT_ID: _Client()}.get, save)
    server.register_grant(Code, [CodeChallenge(required=True)])
    server.register_grant(Refresh)
    server.register_endpoint(Revocation)
    return server


@contextlib.contextmanager
def oidc_provider(token_for):
    """`token_for(user)` makes each access token."""
    app, provider = flask.Flask(__name__), OidcProvider()
    app.config["OAUTH2_ACCESS_TOKEN_GENERATOR"] = lambda user, **_: token_for(user)
    app.config["OAUTH2_REFRESH_TOKEN_GENERATOR"] = True
    server = _server(app, provider)

    @app.get("/.well-known/openid-configuration")
    def discovery():
        names = "authorization", "token", "revocation"
        return {f"{name}_endpoint": f"{provider.issuer}/{name}" for name in names}

    @app.route("/authorization", methods=["GET", "POST"])
    def authorization():
        grant = server.get_consent_grant()
        if user := flask.request.form.get("user"):
            return server.create_authorization_response(grant_user=user, grant=grant)
        return FORM

    @app.post("/token")
    def token():
        return server.create_token_response()

    @app.post("/revocation")
    def revocation():
        return server.create_endpoint_response("revocation")

    listener = make_server("127.0.0.1", 0, app, threaded=True)
    provider.issuer = f"http://127.0.0.1:{listener.server_port}"
    threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield provider
    finally:
        listener.shutdown()
        listener.server_close()
