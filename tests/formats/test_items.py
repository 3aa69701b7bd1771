import pytest

from batonlog.domain.errors import BadInput
from batonlog.domain.results import Finding, ItemResult
from batonlog.formats.items import read_item, read_names, read_results


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Menu\n\n  Side bar \n", ["Menu", "Side bar"]),
        ('[\n"Menu", {"name": "Tabs"}, 7,\n]', ["Menu", "Tabs", "7"]),
        ("[id].tsx\n[404].tsx\n", ["[id].tsx", "[404].tsx"]),
        ("[]\n", []),
    ],
)
def test_names_come_one_a_line_or_as_an_array(text, names):
    assert read_names(text, place="f") == names


def test_an_elision_is_not_a_name():
    with pytest.raises(BadInput, match=r"f:2: '\.\.\.' is not an item"):
        read_names("Menu\n...\nTabs", place="f")


def test_a_component_is_read_as_stated_and_not_judged():
    component = {
        "name": "Menu",
        "file_path": "ui/Menu.tsx",
        "token_score": 40,
        "visual_score": None,
        "scores": {"speed": 70},
        "overall_score": 0,
        "findings": ["Too dark", {"issue": "Gap", "expected": "8px"}, {"message": "Slow", "ms": 9}],
        "owner": "web",
    }
    assert read_item(component, place="f") == ItemResult(
        name="Menu",
        file_path="ui/Menu.tsx",
        score=0,
        scores={"token": 40, "speed": 70},
        findings=(
            Finding(issue="Too dark"),
            Finding(issue="Gap", expected="8px"),
            Finding(issue="Slow", details={"message": "Slow", "ms": 9}),
        ),
        details={"owner": "web"},
    )


def test_results_are_names_or_objects():
    assert read_results('"Menu"\n{"name": "Tabs", "status": "failed"}', place="f") == [
        ItemResult(name="Menu"),
        ItemResult(name="Tabs", status="FAIL"),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"score": 3}', "needs a name"),
        ('{"name": "a", "status": "fine"}', "status"),
        ('{"name": "a", "token_score": 101}', "token"),
        ('{"name": "a", "score": "high"}', "must be a number"),
        ('{"name": "a", "score": 1, "overall_score": 2}', "disagree"),
        ('{"name": "a", "scores": [1]}', "scores"),
        ('{"name": "a", "findings": "x"}', "findings"),
    ],
)
def test_a_bad_result_is_named_by_line_and_field(line, cause):
    with pytest.raises(BadInput, match=f"f:2: .*{cause}"):
        read_results(f'{{"name": "fine"}}\n{line}', place="f")


def test_a_score_in_quotes_is_the_number_that_it_spells():
    (item,) = read_results('{"name": "a", "overall_score": "97.5%", "token_score": "90"}', place="r.json")
    assert (item.score, item.scores) == (97.5, {"token": 90})
