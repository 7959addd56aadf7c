"""Whose tokens a service trusts, as its settings say."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, FilePath, TypeAdapter, ValidationError

from greekholdem.runtime import room_ids
from greekholdem.runtime.auth.jwks import ProviderKeys
from greekholdem.runtime.auth.roles import OWN_NAMES, Role, RoleMap
from greekholdem.runtime.auth.token_keys import LOCAL_MARK, FixedKey, TokenKeys
from greekholdem.runtime.config.settings import ServiceSettings
from greekholdem.runtime.errors import SetupError

_EXTRA = "GREEKHOLDEM_JWT_EXTRA_ISSUERS"
_OPERATORS_ROLES = frozenset({Role.PLAYER, Role.GATEWAY})


@dataclass(frozen=True)
class TrustedIssuer:
    """One kind of token. Two of these may share a name, as two clients of one provider do."""

    name: str
    keys: TokenKeys
    audiences: frozenset[str]
    roles: RoleMap = OWN_NAMES
    audience_claim: str = "aud"
    id_claim: str = "sub"
    id_prefix: str = ""
    operator: str = ""


_Text = Annotated[str, Field(min_length=1)]


class _ExtraIssuer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    issuer: _Text
    audience: _Text | Annotated[list[_Text], Field(min_length=1)]
    audience_claim: _Text = "aud"
    id_claim: _Text = "sub"
    # One of these is needed: an empty prefix lets this issuer speak for the first one's people.
    id_prefix: Annotated[str, Field(max_length=32, pattern="^[!-~]*$")] | None = None
    operator: Annotated[str, Field(pattern=room_ids.NAME_PATTERN)] = ""
    jwks_url: _Text | None = None
    public_key_file: FilePath | None = None
    roles: dict[str, dict[str, str]]


@asynccontextmanager
async def open_issuers(
    settings: ServiceSettings, *, patient: bool = True
) -> AsyncIterator[list[TrustedIssuer]]:
    """If `patient`, it waits a while for an identity provider that does not answer."""
    extras = _read_extras(settings.jwt_extra_issuers or "[]")
    roles = RoleMap.parse(settings.jwt_roles) if settings.jwt_roles else OWN_NAMES
    if bool(settings.jwks_url) == bool(settings.jwt_public_key_file):
        raise SetupError("set either GREEKHOLDEM_JWKS_URL or GREEKHOLDEM_JWT_PUBLIC_KEY_FILE")
    if (settings.jwks_url or extras) and not settings.jwt_roles:
        # A provider serves other applications too, whose "admin" is not ours.
        needy = "GREEKHOLDEM_JWKS_URL" if settings.jwks_url else _EXTRA
        raise SetupError(f"{needy} needs GREEKHOLDEM_JWT_ROLES, to say who may do what")

    async with AsyncExitStack() as exits:
        key_sets: dict[str, ProviderKeys] = {}

        async def fetched(url: str, setting: str, needed: bool = True) -> TokenKeys:
            if url not in key_sets:
                keys = ProviderKeys(url, setting, patient=patient, needed=needed or not patient)
                key_sets[url] = await exits.enter_async_context(keys)
            return key_sets[url]

        def fixed(pem: bytes, setting: str) -> TokenKeys:
            if settings.is_deployed and LOCAL_MARK.strip() in pem:
                raise SetupError(
                    f"{setting} is a local stack's key, with which anyone who has that stack's"
                    " folder is an admin; use your identity provider's"
                )
            return FixedKey(pem, setting)

        if file := settings.jwt_public_key_file:
            keys = fixed(file.read_bytes(), "GREEKHOLDEM_JWT_PUBLIC_KEY_FILE")
        else:
            keys = await fetched(settings.jwks_url or "", "GREEKHOLDEM_JWKS_URL")
        audience = frozenset({settings.jwt_audience})
        claims = settings.jwt_audience_claim, settings.jwt_id_claim
        issuers = [TrustedIssuer(settings.jwt_issuer, keys, audience, roles, *claims)]

        for number, extra in enumerate(extras):
            where = f"{_EXTRA}[{number}]"
            if bool(extra.jwks_url) == bool(extra.public_key_file):
                raise SetupError(f"{where} needs either jwks_url or public_key_file")
            roles = RoleMap.of(extra.roles, f"{where}.roles")
            if extra.operator and (beyond := roles.granted - _OPERATORS_ROLES):
                raise SetupError(
                    f"{where}.roles cannot grant {', '.join(sorted(beyond))}:"
                    " an operator's issuer grants only player and gateway"
                )
            if file := extra.public_key_file:
                keys = fixed(file.read_bytes(), f"{where}.public_key_file")
            else:  # One operator's outage must not keep a service from starting.
                keys = await fetched(extra.jwks_url or "", f"{where}.jwks_url", not extra.operator)
            listed = [extra.audience] if isinstance(extra.audience, str) else extra.audience
            prefix = room_ids.prefix_of(extra.operator) if extra.operator else extra.id_prefix
            naming = extra.audience_claim, extra.id_claim, prefix or "", extra.operator
            issuers.append(TrustedIssuer(extra.issuer, keys, frozenset(listed), roles, *naming))
        yield issuers


def _read_extras(text: str) -> list[_ExtraIssuer]:
    try:
        extras = TypeAdapter(list[_ExtraIssuer]).validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        match fault["loc"]:
            case number, field, *_:
                raise SetupError(f"{_EXTRA}[{number}].{field}: {fault['msg']}") from None
        raise SetupError(f"{_EXTRA} must be a JSON list of objects: {fault['msg']}") from None
    taken = tuple(room_ids.prefix_of(extra.operator) for extra in extras if extra.operator)
    for number, extra in enumerate(extras):
        if problem := _fault_in_naming(extra, taken):
            raise SetupError(f"{_EXTRA}[{number}] {problem}")
    return extras


def _fault_in_naming(extra: _ExtraIssuer, operators_prefixes: tuple[str, ...]) -> str | None:
    if extra.operator == room_ids.HOUSE:
        return f"cannot name the operator {room_ids.HOUSE}: leave operator out for your own issuers"
    if extra.operator:
        return None if extra.id_prefix is None else "has an operator, whose name is its id_prefix"
    if extra.id_prefix is None:
        return (
            'needs an id_prefix such as "staff:", to keep its ids apart from other issuers\';'
            ' or "" if one id is one person at both'
        )
    if extra.id_prefix.startswith(operators_prefixes):
        return "has an id_prefix that begins as an operator's ids do"
    return None
