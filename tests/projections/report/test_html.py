import re
from pathlib import Path

import pytest

from tests.browser import axe_violations, chromium, quiet_page
from tests.projections.report.runs import HOSTILE, a_year, failing_then_passing, many_tasks, record, with_every_section

PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def written(baton):
    baton("report --out report.html")
    return Path("report.html").resolve().as_uri()


@pytest.mark.parametrize("options", [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}], ids=str)
def test_the_page_is_accessible_and_fits_the_screen(baton, browser, options):
    with_every_section(baton, "unbroken" * 30)
    with quiet_page(browser, **options) as page:
        page.goto(written(baton))
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert axe_violations(page) == []
        for view in page.locator(".view").evaluate_all("all => all.map(view => view.id)"):
            page.goto(f"{page.url.partition('#')[0]}#{view}")
            assert page.locator(f"#{view}").is_visible()
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            assert axe_violations(page) == []


@pytest.mark.parametrize("width", [800, 1100])
def test_no_table_scrolls_sideways(baton, browser, width):
    with_every_section(baton, "Move the parser into a module of its own")
    with quiet_page(browser, viewport={"width": width, "height": 800}) as page:
        page.goto(written(baton))
        assert (
            page.locator(".scroll").evaluate_all("all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.id)")
            == []
        )


def test_recorded_text_stays_text(baton, browser):
    with_every_section(baton, HOSTILE)
    with quiet_page(browser) as page:
        page.goto(written(baton))
        assert page.locator("#decisions p").first.inner_text() == HOSTILE.replace("\x1b", "\\u001b")
        assert page.locator("img, body script, a:not([href^='#'])").count() == 0


def test_the_policy_stops_a_script_that_is_not_ours(baton, browser):
    baton("note hello")
    address, file = written(baton), Path("report.html")
    file.write_text(file.read_text().replace("</main>", "<script>window.ran = true</script></main>"))
    with browser.new_page() as page:
        page.goto(address)
        assert page.evaluate("[window.ran, document.documentElement.className]") == [None, "scripted"]


def test_a_filter_that_matches_very_many_rows_shows_the_first_and_has_a_way_on(baton, browser):
    many_tasks(baton, 205)
    with quiet_page(browser) as page:
        page.goto(written(baton))
        page.fill("#filter", "module")
        page.locator("#tasks .omitted", has_text="The first 200 of 205").wait_for()
        assert page.locator("#tasks tbody tr:visible").count() == 200
        page.click("#tasks-more")
        assert page.locator("#tasks tbody tr:visible").count() == 205


def test_long_lists_unfold_and_can_be_filtered(baton, browser):
    many_tasks(baton, 45)
    address = written(baton)
    with quiet_page(browser) as page:
        page.goto(address)
        rows = page.locator("#tasks tbody tr:visible")
        assert rows.count() == 40
        page.emulate_media(media="print")
        assert page.locator("#tasks .omitted").is_visible()
        page.emulate_media(media="screen")
        page.fill("#filter", "MODULE t44")
        page.locator("#matches", has_text="match").wait_for()
        assert rows.count() == 1
        page.fill("#filter", "")
        page.click("#tasks-more")
        assert rows.count() == 45
    with quiet_page(browser, java_script_enabled=False) as page:
        page.goto(address)
        assert page.locator("#tasks tbody tr:visible").count() == 45


def test_links_lead_to_the_evidence_without_a_script(baton, browser):
    failing_then_passing(baton)
    with quiet_page(browser, java_script_enabled=False) as page:
        page.goto(written(baton))
        assert page.locator("pre:visible").count() == 0
        page.click("#findings a:has-text('position') >> nth=0")
        failure = page.locator("li:target")
        assert ("FAIL" in failure.inner_text(), page.locator("#overview").is_visible()) == (True, False)
        assert failure.locator("pre", has_text="expected 2, got 3").last.is_visible()
        said = page.inner_text("#task-api")
        assert all(each in said for each in ("try 1 of 2", "app.py", "Keep CSV", "All done", "6 over 2 attempts"))
        page.click("#task-api a:has-text('test_sum')")
        assert page.locator("li:target li .badge").all_inner_texts() == ["passed", "failed", "PASS"]
        page.click("li:target a:has(code:text-is('n')) >> nth=0")
        assert "claimed over a FAIL" in page.inner_text("#run-n--regressed")
        page.click("#run-n .back a")
        assert page.locator("#tasks").is_visible()


def test_every_link_has_one_place_to_lead_to(baton):
    with_every_section(baton, HOSTILE)
    baton("task start", "a/b --c", "--needs", "missing")
    baton("retract 9 --reason slip")
    page = baton("report --format html").stdout
    ids, targets = re.findall(r'<[^<>]* id="([^"]*)"', page), set(re.findall(r'<a href="#([^"]*)"', page))
    assert len(ids) == len(set(ids))
    assert targets <= set(ids)
    assert {f"event-{event['position']}" for event in baton.json("log")} <= set(ids)


def test_the_worst_comes_first_and_the_address_keeps_the_filter_and_the_order(baton, browser):
    events = [("run.started", None, {})]
    for number in range(60):
        result = {"gate": "tests", "status": "FAIL" if number == 55 else "PASS", "duration_ms": 900 * (number + 1)}
        events += [
            ("task.status_changed", f"t{number}", {"status": "in_progress"}),
            ("gate.evaluated", f"t{number}", result),
        ]
    record(baton, events)
    with quiet_page(browser, viewport=PHONE) as page:
        page.goto(written(baton))
        tasks, gates = (page.locator(f"#{name} tbody tr:visible code") for name in ("tasks", "gates"))
        assert (page.inner_text(".worst").strip(), tasks.first.inner_text()) == ("t55", "t55")
        assert page.locator(".worst").bounding_box()["y"] < PHONE["height"] / 2
        page.press("#gates .sort:text('Took')", "Enter")
        assert gates.all_inner_texts()[:2] == ["t0", "t1"]
        page.click("#gates .sort:text('Took')")
        page.click(".chip:text-is('PASS')")
        page.reload()
        assert gates.all_inner_texts()[:6] == ["t59", "t58", "t57", "t56", "t54", "t53"]
        page.fill("#filter", "t5")
        page.wait_for_url("**filter=t5")
        page.reload()
        assert (page.input_value("#filter"), tasks.all_inner_texts()) == ("t5", ["t5"])


@pytest.mark.parametrize("options", [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}], ids=str)
def test_the_report_on_a_period_has_charts_and_is_accessible(baton, browser, options):
    a_year(baton)
    baton("report --since 2025-01-01 --out report.html")
    with quiet_page(browser, **options) as page:
        page.goto(Path("report.html").resolve().as_uri())
        assert page.locator("#slower .chart circle").count() == 12
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert axe_violations(page) == []
        page.click("#slower a:has-text('n-48')")
        assert page.locator("tr:target", has_text="n-48").is_visible()
