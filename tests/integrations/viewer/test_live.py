import pytest

from tests.browser import axe_violations, chromium, quiet_page
from tests.projections.report.runs import HOSTILE, failing_then_passing, many_tasks, with_every_section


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


def caught_up(page, baton):
    page.locator(f"#banner[data-position='{baton.json('log --all')[-1]['position']}']").wait_for()


def test_an_update_keeps_open_details_the_selection_and_the_row_being_read(backend, page, baton):
    many_tasks(baton, 30)
    baton.script("task start big --item one --item two\ntask fail --task big --reason stuck")
    page.goto(f"{page.url}run?id=r")
    page.click("#findings summary >> nth=0")
    row = page.locator("#tasks tr:has(code:text-is('t20'))")
    row.evaluate("row => { row.scrollIntoView({block: 'center'}); getSelection().selectAllChildren(row.cells[2]) }")
    top = row.bounding_box()["y"]
    for task in ("t25", "t20", "t29"):
        baton(f"gate record tests --failed a --failed b --task {task}")
        caught_up(page, baton)
        assert row.bounding_box()["y"] == pytest.approx(top, abs=2)
        assert page.evaluate("getSelection().toString()").strip() == "Port the next module 20"
    assert "FAIL" in row.inner_text()
    assert page.locator("#tasks tbody code").all_inner_texts()[:5] == ["t20", "t25", "t29", "big", "t0"]
    assert page.locator("#findings details[open]").count() == 1


def test_an_update_keeps_the_caret_the_filter_and_the_order(backend, page, baton):
    many_tasks(baton, 12)
    page.goto(f"{page.url}run?id=r")
    page.click("#tasks .sort:text-is('Task')")
    page.click("#tasks .sort:text-is('Task')")
    page.fill("#filter", "next mod")
    page.wait_for_url("**filter=next+mod")
    page.press("#filter", "ArrowLeft")
    baton.script("task start t100 --title 'The next module'\ntask start t200 --title Other")
    caught_up(page, baton)
    assert page.evaluate("[document.activeElement.id, document.activeElement.selectionStart]") == ["filter", 7]
    assert page.locator("#tasks tbody tr:visible code").all_inner_texts()[:3] == ["t100", "t11", "t10"]


def test_the_address_names_its_run_and_shows_its_moment_after_back_and_a_reconnect(backend, browser, viewer, baton):
    baton.script("run start night\ntask start build\ngate record tests --failed a\ngate record tests --passed a")
    with browser.new_page() as page:
        page.goto(f"{viewer.url}run")
        assert page.url == f"{viewer.url}run?id=night"
        page.click("#to-gates")
        page.press("#step", "ArrowLeft")
        page.wait_for_url("**step=4#gates")
        assert "as it stood" in page.inner_text("h1")
        page.click("#tasks a")
        assert ("step=4" in page.url, "FAIL" in page.inner_text("h1")) == (True, True)
        page.go_back()
        page.locator("h1", has_text="as it stood").wait_for()
        assert page.input_value("#step") == "4"
        page.go_back()
        page.locator("h1", has_text="PASS").wait_for()
        page.locator("#moment", has_text="Now").wait_for()
        page.context.set_offline(True)
        page.locator("#connection", has_text="disconnected").wait_for()
        page.press("#step", "Home")
        baton.script("task finish\nrun finish\nrun start other")
        page.wait_for_function("() => !isSliding")
        assert ("step" in page.url, page.input_value("#step")) == (False, "5")
        page.context.set_offline(False)
        page.locator("#moment", has_text="Now, after event 7 of 7").wait_for()
        assert (page.url, page.input_value("#step")) == (f"{viewer.url}run?id=night", "7")


def test_every_page_that_a_link_leads_to_is_accessible(page, baton):
    failing_then_passing(baton)
    page.goto(f"{page.url}diff")
    assert page.url.endswith("/diff?before=n&after=n-2")
    steps = [
        ("#regressed a >> nth=0", "expected 2, got 3"),
        ("a:has-text('test_sum')", "It failed in 1 of 3 results"),
        ("#results a:has-text('tests') >> nth=1", "try 1 of 2"),
        ("#task-api--files a", "modified"),
        ("a:text('Last 30 days')", "1 still open"),
    ]
    for link, expected in steps:
        page.click(link)
        page.locator("main", has_text=expected).wait_for()
        assert axe_violations(page) == []
