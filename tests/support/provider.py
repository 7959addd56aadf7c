"""An identity provider on loopback: it publishes a key set, and signs tokens."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

ISSUER = "https://id.example"
AUDIENCE = "card-room"

_NEW_KEY = {
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
}


class Provider:
    def __init__(self):
        self.url = ""
        self.fetches = 0
        self.listed = {}
        self.answer = None  # (status, body), in place of the key set
        self.awake = threading.Event()
        self.awake.set()
        self._keys = {}

    def add_key(self, key_id, algorithm="EdDSA", *, listed=True):
        key = _NEW_KEY[algorithm]()
        self._keys[key_id] = key, algorithm
        if listed:
            entry = jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True)
            self.listed[key_id] = entry | {"kid": key_id, "alg": algorithm}

    def sign(self, key_id, **claims):
        key, algorithm = self._keys[key_id]
        usual = {"iss": ISSUER, "aud": AUDIENCE, "sub": "ann", "exp": time.time() + 3600}
        return jwt.encode(usual | claims, key, algorithm, headers={"kid": key_id})

    def token(self, subject, role, lifetime_s=None):
        """As `Issuer.token`, under the newest key, with the role where `ROLES` looks for it."""
        return self.sign(list(self._keys)[-1], sub=subject, realm={"groups": [f"poker-{role}"]})


ROLES = {
    "realm.groups": {
        f"poker-{role}": role for role in ("player", "gateway", "cashier", "finance", "admin")
    }
}


@contextlib.contextmanager
def identity_provider():
    provider = Provider()
    provider.add_key("first")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            provider.fetches += 1
            provider.awake.wait()
            keys = json.dumps({"keys": list(provider.listed.values())}).encode()
            status, body = provider.answer or (200, keys)
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.send_header("Location", provider.url)
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        provider.url = f"http://127.0.0.1:{server.server_port}/keys"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield provider
        finally:
            provider.awake.set()
            server.shutdown()
