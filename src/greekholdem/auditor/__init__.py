"""The audit: the dealer's seals, the tables' logs and the ledger, each held against the others."""

from greekholdem.auditor.audit import Audit
from greekholdem.auditor.incremental import IncrementalAudit
from greekholdem.auditor.report import Report
from greekholdem.auditor.sources import Scope, Sources

__all__ = ["Audit", "IncrementalAudit", "Report", "Scope", "Sources"]
