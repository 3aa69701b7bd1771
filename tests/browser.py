"""A real Chromium, for the tests of pages. Without one they skip, unless CI is set."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

# Read now, since each test runs in an environment of its own.
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
AXE_CORE_JS = os.environ.get("AXE_CORE_JS")
IN_CI = bool(os.environ.get("CI"))
QUIET_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def need(tool, advice):
    if not tool:
        (pytest.fail if IN_CI else pytest.skip)(advice)


@contextmanager
def chromium():
    need(CHROMIUM, "needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET_FLAGS)
        yield browser
        browser.close()


@contextmanager
def quiet_page(browser, **options):
    """A page that must end with nothing in its console, and that fetches from nowhere but its own place."""
    page, complaints = browser.new_page(**options), []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    own = ("file:", "data:", "http://127.0.0.1:")
    page.on("request", lambda request: request.url.startswith(own) or complaints.append(request.url))
    try:
        yield page
    finally:
        page.close()
    assert complaints == []


def axe_violations(page):
    need(AXE_CORE_JS, "set AXE_CORE_JS to the path of axe-core's axe.min.js")
    page.evaluate(Path(AXE_CORE_JS).read_text())
    violations = page.evaluate("axe.run({preload: false})")["violations"]
    return [(violation["id"], violation["nodes"][0]["html"]) for violation in violations]
