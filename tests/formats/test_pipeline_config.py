import pytest

from batonlog.domain.errors import BadInput
from batonlog.formats.pipeline_config import read_config

CONFIG = """# Our React pipeline

### Per framework

#### SwiftUI

| Setting | Value | Reason |
|---|---|---|
| spacing_tolerance_px | 1 | Points are exact |
| typography_tolerance_px | 0 | So are fonts |

### Limits

| Setting | Default | Description |
|---|---|---|
| batch_size | 5 | Downloads |
| pass_threshold | 70% | Screenshots |
| `spacing_tolerance_px` | ±6px | Gaps |
| **pass_score_threshold** | 92.5% | Release bar |
| gate_order | visual, accessibility | Slow one first |
| checkpoint_batch_size | 10 | Per write |

### Qt

| Setting | Value |
|---|---|
| spacing_tolerance_px | 3 |

### Local

```yaml
# React needs none of this
checkpoint_batch_size: 25  # fewer writes
```
- `fail_fast_enabled`: false
<!-- token_weight: 1 -->
"""


def test_only_general_policy_settings_are_read():
    assert read_config(CONFIG, place="c.md").settings == {
        "spacing_tolerance_px": 6,
        "pass_score_threshold": 92.5,
        "gate_order": "visual,accessibility",
        "checkpoint_batch_size": 25,
        "fail_fast_enabled": False,
    }


def test_a_value_column_wins_over_the_default_beside_it():
    table = "Setting | Default | Value\n--|--|--\ntoken_weight | 30 | 45\nasset_weight | 10 | |"
    assert read_config(table, place="c.md").settings == {"token_weight": 45, "asset_weight": 10}


@pytest.mark.parametrize(
    "line",
    ["pass_score_threshold: high", "| checkpoint_batch_size | 0 |", "warn_score_threshold: 99", "token_weight:"],
)
def test_a_bad_value_names_its_line(line):
    with pytest.raises(BadInput) as refusal:
        read_config(f"### Limits\n{line}\n", place="c.md")
    assert refusal.value.place == "c.md:2"


def test_a_file_without_settings_is_probably_the_wrong_file():
    with pytest.raises(BadInput, match="no setting"):
        read_config("# Notes\nbatch_size: 4\n", place="c.md")


def test_only_a_tables_first_row_names_its_columns():
    table = (
        "| Setting | Default | Note |\n|---|---|---|\n| theme | dark | Default |\n| pass_score_threshold | 90 | 99 |"
    )
    assert read_config(table, place="c.md").settings == {"pass_score_threshold": 90}


@pytest.mark.parametrize(
    "line",
    [
        "pass-score-threshold: 98",
        "passScoreThreshold = 98",
        "2) **pass_score_threshold**: 98%",
        "> Pass score threshold: 98",
        "| Pass Score Threshold | 98 |",
        "## React to a failure\npass_score_threshold: 98",
    ],
)
def test_a_setting_is_used_however_it_is_laid_out(line):
    config = read_config(f"# Limits\ntoken_weight: 5\n{line}\n", place="c.md")
    assert config == ({"token_weight": 5, "pass_score_threshold": 98}, {"token_weight": 5}, [])


@pytest.mark.parametrize(
    ("line", "threshold", "warning"),
    [
        ("pass_scor_threshold: 98", 98, "c.md:3: pass_scor_threshold is read as pass_score_threshold"),
        ("pass-score-threshold: high", None, "c.md:3: the setting pass_score_threshold must be a number"),
        ("pass_threshold: 98", None, "not used: pass_threshold (line 3)"),
        ("Raise `pass_score_threshold` to 98.", None, "not used: pass_score_threshold (line 3)"),
        ("## Vue\npass_score_threshold: 98", None, "for one framework are not used: pass_score_threshold (line 4)"),
        ("| pass_score_threshold | 90 |\n\n| pass_score_threshold | 98 |", 90, "earlier table"),
    ],
)
def test_what_is_guessed_or_not_used_is_named(line, threshold, warning):
    config = read_config(f"# Limits\ntoken_weight: 5\n{line}\n", place="c.md")
    (said,) = config.warnings
    assert warning in said
    assert config.settings.get("pass_score_threshold") == threshold
