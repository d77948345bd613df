"""Writes tests/store/fixtures/format-N.db for the current format. Run it once, when a format is new."""

import json
import re
import sys
from pathlib import Path

from conversation_memory import Memory
from conversation_memory.store import participants
from conversation_memory.store.migrations import MIGRATIONS

SECRET = "the fixture's secret"
THINGS = ["slates", "bricks", "gutters", "windows", "timber", "paint", "cables", "tiles", "pipes", "doors"]


def condenser(request):
    """Chooses the payments for slates, with a shorter wording and a search word."""
    shown = re.findall(r"^\[(\d+)\] Um, (.*slates.*)", request[-1]["content"], re.MULTILINE)
    chosen = [int(number) for number, _ in shown]
    return json.dumps(
        {"essential": chosen, "shorter": dict(shown), "search": dict.fromkeys(chosen, "roofing")}
    )


def main():
    path = Path(__file__).parents[1] / "tests" / "store" / "fixtures" / f"format-{len(MIGRATIONS)}.db"
    if path.exists():
        sys.exit(f"{path.name} exists. A fixture is never made again: it stands for users' files.")
    memory = Memory(budget=600, store=path, secret=SECRET, condenser=condenser, background=False)

    interview = memory.conversation(
        "p1", model=lambda _: "The slates.", system="You are Zoë.", metadata={"study": "roofs"}
    )
    for n, thing in enumerate(THINGS * 2):
        said = {"time": f"2025-03-03T10:{n:02}:00+01:00"}
        answer = f"Um, we paid the builder ${n + 100} for the {thing} of the workshop."
        question = {"role": "user", "content": f"What about the {thing}?", **said}
        interview.extend(
            [question, {"role": "assistant", "name": "Zoë B", "content": answer, **said}], f"k{n}"
        )
    interview.redact(2)
    interview.end()
    interview.follow_up("What came first?")

    journal = memory.journal("j1", timezone="Europe/Berlin", categories={"health": ["allergic"]})
    for day in ("01-04", "01-13", "01-31"):
        journal.add("I am allergic to cashews.", at=f"2025-{day}T09:00")
    journal.add(
        "Um, we paid the builder $4200 for the new slates of the workshop.", at="2025-01-20", source="mail"
    )
    journal.add("We opened the shop.", at="2025-02-01T09:00")
    journal.add_sticky("Call me Bea.", "manners", at="2025-02-01")
    journal.rollup("2025-02-03")

    database = memory._stored().store.database
    with database.writing() as connection:
        for code in ("p2", "Ines"):
            participants.add(
                connection, f"roofs-{code}", "roofs", participants.link_hash(database.salt, code)
            )
    memory.conversation("roofs-Ines").erase(withdrawn=True)
    memory.close()


if __name__ == "__main__":
    main()
