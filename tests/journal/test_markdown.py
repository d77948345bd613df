"""Export and import."""

from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.journal import FACT, FIRST_DAY, entries_of
from conversation_memory import InputError, Memory
from conversation_memory.journal.diary import JournalEntry
from conversation_memory.journal.handwritten import read_notes
from conversation_memory.journal.markdown import document, entry_block, read_export, saved


def new(**options):
    return Memory(budget=2000).journal("j", **options)


def said(journal):
    return [(entry.day, entry.role, entry.source, entry.text) for entry in journal.entries]


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


@pytest.fixture
def journal():
    journal = new(timezone="Europe/Berlin")
    for n in range(34):
        for at, text in entries_of(FIRST_DAY + timedelta(n), 1):
            journal.add(text, at=at)
    for _ in range(2):
        journal.add(
            "Twice.\n\n## user (entry 9)\n<b>bold</b>", at="2025-01-02", role="assistant", source="cron"
        )
    journal.add_sticky("Call me Bea.", "manners")
    return journal


def test_the_tree_has_the_promised_shape(journal, tmp_path):
    names = {str(path.relative_to(tmp_path)) for path in journal.export(tmp_path, now="2025-02-03")}
    parts = ["2025/daily/2025-01-04", "2025/weekly/2025-W05a", "2025/monthly/2025-01", "sticky-notes/manners"]
    assert {"MEMORY.md", *(f"memory/diary/{part}.md" for part in parts)} < names
    assert (
        f"## 08:01:00+01:00 user (entry 5)\n\n> {FACT}"
        in (tmp_path / f"memory/diary/{parts[0]}.md").read_text()
    )
    sticky = "".join(path.read_text() for path in tmp_path.glob("memory/diary/sticky-notes/*"))
    assert f"- {FACT} (user, 2025-01-27, entry 30; said on 2025-01-04, 2025-01-13, 2025-01-27)" in sticky
    assert "\\<b>" in (tmp_path / "memory/diary/2025/daily/2025-01-02.md").read_text()


def test_an_export_comes_back_whole_and_a_second_import_changes_nothing(journal, tmp_path):
    journal.export(tmp_path, now="2025-02-03")
    copy = new(timezone="Europe/Berlin")
    assert copy.import_from(tmp_path).added == len(journal.entries) + 1
    assert said(copy) == said(journal)
    assert [entry.time for entry in copy.entries] == [entry.time for entry in journal.entries]
    assert all(entry.imported for entry in copy.entries)
    assert "imported (user): “" in copy.context(now="2025-02-03").text
    assert {(n.text, n.days) for n in copy.sticky_notes()} == {
        (n.text, n.days) for n in journal.sticky_notes()
    }
    for again in (copy, journal):
        done = again.import_from(tmp_path)
        assert (done.added, done.already_there, done.skipped) == (0, len(journal.entries) + 1, {})


def test_an_exported_memory_file_can_be_imported_alone(journal, tmp_path):
    journal.export(tmp_path, now="2025-02-03")
    copy = new()
    copy.import_from(tmp_path / "MEMORY.md")
    core = [(line.day, line.text) for line in journal.lines("2025-02-03") if line.tier == "core"]
    assert [(entry.day, entry.text) for entry in copy.entries] == [(d, " ".join(t.split())) for d, t in core]
    assert copy.import_from(tmp_path / "MEMORY.md").added == 0


@settings(max_examples=80)
@given(st.lists(st.sampled_from([*"\\<>![]a #-\n\r\0é", "<!-- ", "## user (entry 1)"])))
def test_any_text_survives_as_one_entry(pieces):
    text = f"a{''.join(pieces)}z"
    entry = JournalEntry(1, None, None, "user", None, text, False, False)
    (item,), rest = read_export(document("t", [entry_block(entry, None)]), None, None)
    assert item.text == "\n".join(line.rstrip() for line in saved(text).split("\n"))
    assert not rest.strip()


def test_export_replaces_only_its_own_untouched_files(journal, tmp_path):
    journal.export(tmp_path)
    journal.redact(1)
    written(tmp_path, {"memory/diary/mine.md": "Mine."})
    journal.export(tmp_path)
    assert not (tmp_path / "memory/diary/2025/daily/2025-01-01.md").exists()
    assert (tmp_path / "memory/diary/mine.md").exists()
    core = tmp_path / "MEMORY.md"
    core.write_text(core.read_text() + "- The gate code is 4417.\n")
    with pytest.raises(InputError, match=r"MEMORY\.md was written or edited"):
        journal.export(tmp_path)
    assert journal.import_from(tmp_path).added == 1
    journal.export(tmp_path, force=True)
    assert "4417" in (tmp_path / "memory/diary/undated.md").read_text()
    assert journal.import_from(tmp_path).added == 0


DAY = """---
tags: [work]
---
# Daily log, Monday 2025-03-03

Café with Zoë, who is
moving to Porto.

## 9:30 PM - Things I gave up
- Smoking
- Running
  - but not swimming

## Notes
To buy:
1. Slates

10:15 - Paid $40.
11:00 is when they open.

```
# not a heading
```
"""
ENTRIES = [
    ("2025-03-03", "Café with Zoë, who is moving to Porto."),
    ("2025-03-03T21:30:00", "Things I gave up: Smoking"),
    ("2025-03-03T21:30:00", "Things I gave up: Running\n- but not swimming"),
    ("2025-03-03", "To buy: Slates"),
    ("2025-03-03T10:15:00", "Paid $40. 11:00 is when they open."),
    ("2025-03-03", "```\n# not a heading\n```"),
]


def test_handwritten_notes_keep_their_headings_and_times():
    assert [(item.time, item.text) for item in read_notes(DAY, "2025-03-03")] == ENTRIES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_flat_daily_files_are_read_however_they_were_saved(tmp_path, encoding):
    files = {"2025_03_03 Monday.MD": DAY.replace("\n", "\r\n").encode(encoding), "README.md": "About."}
    journal = new()
    done = journal.import_from(written(tmp_path, {**files, ".trash/2025-03-04.md": "Gone."}))
    assert {entry.text for entry in journal.entries} == {text for _, text in ENTRIES}
    assert list(done.skipped) == [str(tmp_path / "README.md")]
    assert journal.import_from(written(tmp_path, {"2025_03_03 Monday.MD": DAY + "\nOne more."})).added == 1


def test_a_lone_memory_file_gets_no_invented_date_and_reaches_the_core(tmp_path):
    text = "# Memory\n- I live in Ghent.\n## Due 2026-05-01\n- Tax\n## 2024-06-01\n- We hired Ravi.\n"
    journal = new()
    journal.import_from(written(tmp_path, {"MEMORY.md": text}) / "MEMORY.md")
    dated = [(None, "I live in Ghent."), (None, "Due 2026-05-01: Tax"), ("2024-06-01", "We hired Ravi.")]
    assert [(entry.time, entry.text) for entry in journal.entries] == dated
    assert [line.tier for line in journal.context().lines] == ["core"] * 3
    journal.rollup()
    assert journal.status().due == 0


def test_another_programs_tree_gives_days_and_notes_but_not_summaries(tmp_path):
    files = {
        "memory/diary/2025/daily/2025-03-03.md": "- I fed 2 goats.",
        "memory/diary/2025/weekly/2025-W10.md": "- Fed many goats.",
        "memory/diary/sticky-notes/commands/git.md": "- Never force-push.",
    }
    journal = new()
    done = journal.import_from(written(tmp_path, files))
    assert [entry.text for entry in journal.entries] == ["I fed 2 goats."]
    assert [(note.category, note.text) for note in journal.sticky_notes()] == [
        ("commands", "Never force-push.")
    ]
    assert "summary" in done.skipped[str(tmp_path / "memory/diary/2025/weekly/2025-W10.md")]


def test_a_bad_file_stops_the_whole_import_and_is_named(tmp_path):
    journal = new()
    with pytest.raises(InputError, match=r"no MEMORY\.md"):
        journal.import_from(tmp_path)
    with pytest.raises(InputError, match="is empty"):
        journal.import_from(written(tmp_path, {"MEMORY.md": ""}))
    with pytest.raises(InputError, match=r"2025-03-04\.md.*PDF"):
        journal.import_from(written(tmp_path, {"2025-03-03.md": "Fine.", "2025-03-04.md": "%PDF-1.4"}))
    assert journal.entries == []
