"""One sound checkpoint of each kind, and the examples of the original descriptions."""

import re

from tests.shared import SHARED

COMPLIANCE_PATH = ".qa/checkpoint-5-compliance-checker.json"
STAGE_PATH = ".qa/checkpoint-3-asset-manager.json"
AGENT_PATH = "progress/phase-2-agent-004-checkpoint.json"
WHEN = "2026-03-01T09:00:00Z"

_HEAD = {"phase": 5, "agent": "compliance-checker", "version": "2.0", "timestamp": WHEN}
FINISHED = {
    **_HEAD,
    "status": "complete",
    "output_file": "reports/shop.md",
    "overall_status": "WARN",
    "overall_score": 90,
    "gate_results": {
        "accessibility": {"status": "PASS", "score": 100, "duration_ms": 12, "checks_run": ["axe"], "violations": []},
        "responsive": {
            "status": "WARN",
            "score": 50,
            "breakpoints_tested": ["400px", "900px"],
            "passing_breakpoints": 1,
            "failing_breakpoints": 1,
        },
        "visual": {"status": "SKIPPED", "score": None},
    },
    "component_scores": [
        {"name": "Menu", "token_score": 80, "a11y_score": 100, "overall_score": 90, "status": "WARN"},
        {"name": "Tabs", "file_path": "ui/Tabs.tsx", "token_score": 93},
    ],
    "config_used": {"pass_score_threshold": 92, "fail_fast_enabled": True},
    "performance": {"total_duration_ms": 800},
}
IN_PROGRESS = {
    **_HEAD,
    "status": "in_progress",
    "current_batch": 3,
    "total_batches": 4,
    "completed_components": ["a", "b", "c", "d"],
    "pending_components": ["e", "f", "g"],
    "gates_completed": ["accessibility"],
    "gates_pending": ["responsive", "visual"],
    "partial_results": {"passed": 3, "warned": 1, "failed": 0, "total_checked": 4},
    "partial_scores": [{"name": "b", "overall_score": 88, "status": "WARN"}],
    "resume_data": {"last_completed_component": "d", "next_component_index": 4, "gate_1_complete": True},
}
STAGE = {
    "phase": 3,
    "agent": "asset-manager",
    "status": "complete",
    "output_file": "reports/assets.md",
    "icons_saved": 14,
    "cached": True,
    "timestamp": WHEN,
}
AGENT = {
    "agent_id": "004",
    "agent_name": "Café parser",
    "phase": 2,
    "status": "completed",
    "timestamp": WHEN,
    "files_modified": ["C:\\shop\\parse.py"],
    "files_created": ["/c/shop/lex.py"],
    "tests_passed": ["test_lex"],
    "tests_failed": ["test_parse"],
    "metrics": {"test_coverage_pct": 61.5},
    "next_steps": ["Mend the parser"],
    "handoff_notes": "Tokens are lazy now",
    "conflicts": [{"file": "parse.py", "conflicting_agents": ["005"], "resolution_strategy": "Ours first"}],
}
SAMPLES = [(COMPLIANCE_PATH, FINISHED), (COMPLIANCE_PATH, IN_PROGRESS), (STAGE_PATH, STAGE), (AGENT_PATH, AGENT)]


def original_examples(name):
    text = (SHARED / "formats" / name).read_text(encoding="utf-8")
    return re.findall(r"```json\n(.*?)```", text, re.DOTALL)
