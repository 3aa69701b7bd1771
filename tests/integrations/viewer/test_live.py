import pytest

from tests.browser import axe_violations, chromium, quiet_page
from tests.projections.report.runs import HOSTILE, with_every_section


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, viewer):
    with quiet_page(browser) as opened:
        opened.goto(viewer.url)
        yield opened


def test_new_runs_and_events_appear_without_a_reload(page, baton):
    baton.script("run start night\ntask start build")
    page.click("a:text('night')")
    page.fill("#filter", "build")
    page.evaluate("window.sameDocument = true")
    baton("note 'Keep the old parser' --kind decision")
    page.locator("#decisions", has_text="Keep the old parser").wait_for()
    assert page.evaluate("[window.sameDocument, document.activeElement.value]") == [True, "build"]
    assert page.input_value("#step") == "4"


def test_the_slider_shows_the_past_and_holds_it_while_events_come(page, baton):
    baton.script("run start night\ntask start build\ngate record tests --failed a\ngate record tests --passed a")
    page.click("a:text('night')")
    page.locator("h1", has_text="PASS").wait_for()
    page.press("#step", "ArrowLeft")
    page.locator("h1", has_text="FAIL").wait_for()
    baton("task finish")
    page.locator("#moment", has_text="after event 4 of 6").wait_for()
    assert "FAIL" in page.inner_text("h1")
    page.press("#step", "End")
    page.locator("#tasks", has_text="completed").wait_for()


def test_runs_can_be_compared_and_searched_and_every_page_is_accessible(page, baton):
    with_every_section(baton, f"Zeppelin {HOSTILE}")
    page.locator("#compare").wait_for()
    page.locator("a:text('two')").wait_for()
    assert axe_violations(page) == []
    page.click("#compare")
    page.locator("#added", has_text="task check").wait_for()
    assert axe_violations(page) == []
    page.fill("[name=q]", "zeppelin")
    page.press("[name=q]", "Enter")
    page.locator("#results", has_text="Zeppelin <img").wait_for()
    assert axe_violations(page) == []
    page.click("#results a")
    page.locator("#step").wait_for()
    assert axe_violations(page) == []
