"""What should worry the owner of a run. `table.py` lists the findings."""

from batonlog.projections.audit.finding import SEVERITIES, AuditFinding, Severity, finding_json
from batonlog.projections.audit.table import FINDINGS

__all__ = ["FINDINGS", "SEVERITIES", "AuditFinding", "Severity", "finding_json"]
