"""Who is offered what. The API has the last word, so these follow `docs/access.md`."""

from greekholdem.runtime.auth.roles import BACK_OFFICE, Role

Roles = frozenset[Role]

STAFF = BACK_OFFICE
STAFF_AND_RISK = BACK_OFFICE | {Role.INTEGRITY}
ADMINS = frozenset({Role.ADMIN})
FINANCE_ALONE = frozenset({Role.FINANCE})
RISK_ALONE = frozenset({Role.INTEGRITY})
SUPPORT = ADMINS | {Role.SUPPORT}
FINANCE = ADMINS | {Role.FINANCE}
AUDITORS = ADMINS | {Role.AUDITOR}
JUDGES = SUPPORT | RISK_ALONE
MONEY = FINANCE | AUDITORS
SUPPORT_AND_FINANCE = SUPPORT | FINANCE
