"""What a running stack tells its clients, through DIR/stack.json."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from greekholdem.runtime.auth.tokens import Issuer
from greekholdem.stack.errors import StackError
from greekholdem.stack.folder import DataFolder


@dataclass(frozen=True)
class Process:
    kind: str
    name: str
    pid: int
    address: str
    metrics_url: str | None


@dataclass(frozen=True)
class RunningStack:
    processes: list[Process]
    dealer_public_key: Path
    redis_url: str = field(repr=False)
    database_urls: dict[str, str] = field(repr=False)
    issuer: Issuer = field(repr=False, compare=False)
    operator_secret: str | None = field(default=None, repr=False)

    @classmethod
    def read(cls, data_dir: Path | str) -> Self:
        """Describe the stack that is running in `data_dir`, or say that none is."""
        folder = DataFolder(data_dir)
        try:
            if not folder.is_occupied():
                raise StackError(
                    f"no stack is running in {folder.root}; "
                    "start one with: greekholdem up --data DIR"
                )
            fields = json.loads(folder.stack_json.read_bytes())
            return cls(
                processes=[Process(**process) for process in fields["processes"]],
                dealer_public_key=Path(fields["dealer_public_key"]),
                redis_url=fields["redis_url"],
                database_urls=fields["database_urls"],
                issuer=folder.issuer(),
                operator_secret=fields.get("operator_secret"),
            )
        except FileNotFoundError:
            raise StackError(f"the stack in {folder.root} is still starting, or stopping") from None
        except OSError as error:
            raise StackError(f"cannot read {error.filename}: {error.strerror}") from error
        except (ValueError, KeyError, TypeError) as error:
            raise StackError(f"{folder.stack_json} is damaged; restart the stack") from error

    def to_json(self) -> bytes:
        fields = {
            "processes": [asdict(process) for process in self.processes],
            "dealer_public_key": str(self.dealer_public_key),
            "console_url": self.web_url and f"{self.web_url}/console/",
            "prometheus_url": self.prometheus_url,
            "redis_url": self.redis_url,
            "database_urls": self.database_urls,
            "operator_secret": self.operator_secret,
        }
        return json.dumps(fields, indent=2).encode() + b"\n"

    @property
    def web_url(self) -> str | None:
        """The front page, which leads to the tables and the console."""
        return next((f"http://{address}" for address in self._addresses("web")), None)

    @property
    def prometheus_url(self) -> str | None:
        return next((f"http://{address}" for address in self._addresses("prometheus")), None)

    @property
    def table_addresses(self) -> list[str]:
        return self._addresses("table")

    @property
    def wallet_addresses(self) -> list[str]:
        return self._addresses("wallet")

    @property
    def dealer_addresses(self) -> list[str]:
        return self._addresses("dealer")

    def _addresses(self, kind: str) -> list[str]:
        return [process.address for process in self.processes if process.kind == kind]
