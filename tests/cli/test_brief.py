def test_a_long_brief_keeps_what_is_addressed_then_what_is_needed_then_the_latest(baton):
    baton("run start r")
    for number in range(1, 13):
        baton(f"task start t{number} --phase {number}")
        baton("task finish --notes", f"from t{number}. " + "word " * 300)
    baton("task add me --phase 13 --needs t2")
    baton("handoff --task t1 --to me --notes", "for you. " + "word " * 5000)
    text = baton("brief me").stdout
    assert [line.split(".")[0] for line in text.splitlines() if line.startswith(">")] == [
        "> for you",
        "> from t2",
        "> from t12",
    ]
    assert "and 10 more, which --json lists" in text
    assert len(text) < 10_000
    assert len(baton.json("brief me")["handoffs"]) == 13
