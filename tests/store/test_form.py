from batonlog.domain.events import NoteRecorded


def test_an_event_of_an_earlier_schema_is_upcast_wherever_it_is_read(baton, monkeypatch):
    baton("note old")
    monkeypatch.setattr(NoteRecorded, "upcasters", (lambda data: {**data, "kind": "decision"},))
    baton("note new")
    kinds = [("old", "decision"), ("new", "note")]
    assert [(each["data"]["text"], each["data"]["kind"]) for each in baton.json("log --type note")] == kinds
    assert [(row["text"], row["kind"]) for row in baton.json("sql 'from notes order by position'")] == kinds
