import json

from benchmarks.intents import half_of, verdict

KINDS = ("answer", "stop", "delete", "skip", "explain")


def test_the_verdict_is_what_the_interviewer_did():
    row = {"question": "Why bread?", "reply": "Well then."}
    assert [verdict(row, lambda _, kind=kind: json.dumps({"intent": kind})) for kind in KINDS] == list(KINDS)


def test_the_halves_share_no_row_and_lose_none():
    rows = [{"intent": KINDS[n % 5], "lang": "de" if n % 3 else "en", "n": n} for n in range(60)]
    halves = [[row["n"] for row in half_of(rows, half)] for half in ("development", "held-out")]
    assert (sorted(halves[0] + halves[1]), len(halves[0])) == (list(range(60)), 30)
