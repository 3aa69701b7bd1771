import pytest

from tests.projections.audit.samples import planning, summary


def test_a_conflict_is_open_until_it_is_resolved(baton, audit):
    baton.script("task start a \n task start b \n task finish a --modified x --modified y")
    baton("task finish b --modified x --modified y")
    assert audit() == [("warning", "The conflict between a, b over x, y is not resolved.")]
    baton.script("conflict resolve x --strategy merged \n conflict resolve y --strategy merged")
    assert audit() == []


def test_plans_of_one_wave_that_share_a_file_are_no_finding(baton, audit):
    for number in ("01", "02"):
        planning(f"01-{number}-PLAN", wave=1)
        summary(number, modified=["app.py"])
    baton("import")
    assert audit("open-conflict") == []
    assert [conflict["file"] for conflict in baton.json("conflict list")] == ["app.py"]


def test_only_files_that_the_plan_does_not_cover_are_outside_it(baton):
    planning("01-01-PLAN", files_modified=["src/app.py", "docs/", "tests/*.py", "vendor/fork/.git"])
    covered = ["/home/me/shop/src/app.py", "docs/use.md", "tests/test_app.py", "vendor/fork"]
    summary(modified=[*covered, "uv.lock", ".planning/STATE.md", "src/myapp.py"])
    baton("import")
    assert [found["details"] for found in baton.json("audit outside-plan")] == [["src/myapp.py"]]


def test_a_task_that_planned_no_files_is_never_outside_its_plan(baton, audit):
    summary(modified=["app.py"])
    baton("import")
    assert audit("outside-plan") == []


@pytest.mark.parametrize(
    ("path", "plan", "body"),
    [
        ("src/cart.test.ts", "", ""),
        ("internal/cart_test.go", "", ""),
        ("README.md", "", ""),
        ("package.json", "", ""),
        ("src/routes.gen.ts", "", ""),
        ("src/shop/__init__.py", "", ""),
        ("src/tax.py", "Move the rates to tax.py.", ""),
        ("src/tax.py", "", "## Deviations from Plan\n\n- The rates needed a module of their own."),
    ],
)
def test_tests_documents_manifests_and_what_was_disclosed_are_not_outside_the_plan(baton, audit, path, plan, body):
    planning("01-01-PLAN", plan, files_modified=["src/app.py"])
    summary(body=body, modified=["src/app.py", path])
    baton("import")
    assert audit("outside-plan") == []
