"""A stack's data folder: where each thing is, and whether a stack is running in it.

Two locks say so, because the kernel drops a lock however its holder ends. `up.lock` keeps a second
stack out. `live.lock` is taken only after a stale stack.json is gone, and is the one that clients
test, so they neither trust a stale file nor get in the way of a stack that is starting.
"""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path

from greekholdem.runtime.auth.token_keys import LOCAL_MARK
from greekholdem.runtime.auth.tokens import Issuer
from greekholdem.runtime.errors import SetupError
from greekholdem.stack.errors import StackError
from greekholdem.stack.files import open_private, try_lock, write_private
from greekholdem.stack.watchdog import watchdog


class DataFolder:
    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser().absolute()
        self.stack_json = self.root / "stack.json"
        self.saved_state = self.root / "memory.json"
        self.logs = self.root / "logs"
        self.postgres = self.root / "postgres"
        self.prometheus = self.root / "prometheus"
        self.redis_config = self.root / "redis.conf"
        self.keys = self.root / "keys"
        self.dealer_keys = self.keys / "dealer"
        self.issuer_key = self.keys / "issuer.pem"
        self.issuer_public_key = self.keys / "issuer.public.pem"
        self.operators_file = self.keys / "operators.toml"
        self._up_lock = self.root / "up.lock"
        self._live_lock = self.root / "live.lock"

    def service_token(self, role: str) -> Path:
        return self.keys / f"{role}.jwt"

    @contextlib.contextmanager
    def occupy(self) -> Iterator[None]:
        """Make the folder if need be, and keep it to this stack until the block ends."""
        if not self.root.exists():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.root / ".gitignore").write_text("*\n")  # It will hold private keys.
        with open_private(self._up_lock) as up, open_private(self._live_lock) as live:
            if not try_lock(up):
                raise StackError(f"a stack is already running in {self.root}")
            self.stack_json.unlink(missing_ok=True)
            fcntl.flock(live, fcntl.LOCK_EX)
            for folder in (self.logs, self.keys):
                folder.mkdir(mode=0o700, exist_ok=True)
            # For scripts that only watch the file. Without the lock it could remove the next one.
            remover = watchdog('rm -f "$1"', str(self.stack_json), keep=[up.fileno()])
            try:
                yield
            finally:
                remover.communicate()

    def is_occupied(self) -> bool:
        try:
            with self._live_lock.open("rb") as live:
                return not try_lock(live, fcntl.LOCK_SH)
        except (FileNotFoundError, NotADirectoryError):
            return False

    def ensure_issuer(self) -> Issuer:
        if not self.issuer_key.exists():
            write_private(self.issuer_key, Issuer.new_key())
        issuer = self.issuer()
        write_private(self.issuer_public_key, LOCAL_MARK + issuer.public_key_pem)
        return issuer

    def issuer(self) -> Issuer:
        """What signs this stack's tokens, whether or not the stack is running."""
        try:
            return Issuer(self.issuer_key.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            raise StackError(
                f"there is no stack in {self.root}; make one with: greekholdem up --data DIR"
            ) from None
        except OSError as error:
            raise StackError(f"cannot read {self.issuer_key}: {error.strerror}") from error
        except SetupError as error:
            raise StackError(f"{self.issuer_key} is not an Ed25519 private key") from error
