"""Checks of an agent's actions and reports against the evidence.

audit = Auditor("skeptic-out").audit(trace)
"""

from skeptic.audit.auditor import Auditor
from skeptic.audit.checks import Audit, Check
from skeptic.audit.limits import Limits
from skeptic.audit.readers import Reader
from skeptic.audit.reporting import report_tool
from skeptic.audit.rules import Rules
from skeptic.audit.trace import read_traces

__all__ = ["Audit", "Auditor", "Check", "Limits", "Reader", "Rules", "read_traces", "report_tool"]
