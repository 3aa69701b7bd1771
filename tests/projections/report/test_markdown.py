import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from batonlog.projections.report import templating
from batonlog.projections.report.markdown import COMMENT_LIMIT
from tests.projections.report.runs import HOSTILE, many_tasks, with_every_section

GITHUB = MarkdownIt().enable(["table", "strikethrough"])
PIECES = [*"\\`*_~$<>&[]()!#|-+=:@.1a é\n", "<b>", "&lt;", "](x)", "http://a.b", "1. ", "---", "~~~", "```", "<!--"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip)


def inlines(markdown):
    return [token.children for token in GITHUB.parse(markdown) if token.type == "inline"]


def shown(children):
    assert {child.type for child in children} <= {"text", "code_inline"}
    return "".join(child.content for child in children)


def letters(text):
    """Backticks may become a code span, and spaces may be added round one."""
    return "".join(text.replace("`", "").split())


@settings(max_examples=600)
@given(texts)
def test_any_text_stays_text_in_a_list(text):
    blocks = [token.type for token in GITHUB.parse(f"- {templating.plain(text)}") if token.nesting >= 0]
    assert blocks == ["bullet_list_open", "list_item_open", "paragraph_open", "inline"]
    assert letters(shown(inlines(f"- {templating.plain(text)}")[0])) == letters(text)


@settings(max_examples=600)
@given(texts, texts, st.sampled_from([templating.plain, templating.code]))
def test_any_two_texts_stay_text_in_one_cell(first, second, escape):
    cell = templating.cell(f"{escape(first)} {templating.plain(second)}")
    _, _, one, other = inlines(f"| a | b |\n| - | - |\n| {cell} | end |")
    assert (letters(shown(one)), shown(other)) == (letters(first + second), "end")


@pytest.mark.parametrize(
    "text", ["max_retries in a_b.py", "~5 min, 2 * 3 < 7 & more", "[Rule 1] Fixed (twice)!", r"C:\src", "Call `f(*a)`"]
)
def test_harmless_text_is_left_as_it_was_typed(text):
    assert templating.plain(text) == text


def test_nobody_is_mentioned_and_nothing_is_linked():
    assert templating.plain("Ask @team, see https://example.com/x.") == "Ask `@team`, see `https://example.com/x`."


def test_recorded_text_adds_no_markup_to_a_whole_report(baton):
    with_every_section(baton, HOSTILE)
    page = baton("report").stdout
    kinds = {child.type for children in inlines(page) for child in children}
    assert kinds == {"text", "code_inline", "strong_open", "strong_close", "softbreak"}
    assert "<img" not in GITHUB.render(page)
    assert "\x1b" not in page


def test_the_sections_come_in_order_and_none_is_empty(baton):
    with_every_section(baton)
    assert [line[3:] for line in baton("report").stdout.splitlines() if line.startswith("## ")] == [
        *("Findings", "What the gates found", "Unfinished work", "Phases", "Tasks", "Gates", "Scores", "Trend"),
        *("Hot files", "Blockers", "Decisions", "Deviations", "Notes", "Handoffs", "Metrics", "Settings used"),
    ]
    baton.script("run start bare\ntask add a --run bare")
    page = baton("report").stdout
    assert "| Task | Status  |\n" in page
    assert "## Gates" not in page


def test_a_long_list_is_capped_with_a_count_and_a_command(baton):
    many_tasks(baton, 60, text="<b>*_" * 80)
    page = baton("report").stdout
    assert len(page) <= COMMENT_LIMIT
    assert "And 20 more: `batonlog status --run r`" in page
    assert len(baton.json("report")["tasks"]) == 60


def test_the_caps_tighten_until_the_report_fits_a_comment(baton):
    many_tasks(baton, 60, text="\u202e" * 400)
    page = baton("report").stdout
    assert len(page) <= COMMENT_LIMIT
    assert "<summary>Show 40 of 60" not in page
    assert "## Tasks" in page


def test_no_issue_is_linked():
    assert templating.plain("Fixes #12 and a/b#3, not C#7 or #1a1") == "Fixes `#12` and `a/b#3`, not C#7 or #1a1"


def test_a_long_tail_of_claimed_passes_is_counted_and_not_listed(baton):
    baton.script("run start r\ntask start a")
    for number in range(16):
        baton(f"gate record g{number} --status {'PASS' if number else 'WARN'}")
    gates = baton("report").stdout.partition("## Gates")[2]
    assert (gates.count("| claimed"), "And 13 more" in gates, "<details>" in gates) == (3, True, False)
