"""A run's outcomes as counts, JSON and a table. Replies are scored here, so stored ones follow the rules."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict
from typing import Any

from . import commitments
from .arms import Arm
from .runner import Outcome, Setup, Trial, commitments_of
from .scoring import MEASURES, score

Json = dict[str, Any]

_HEADINGS = {
    Arm.MEMORY: "Memory",
    Arm.FOLLOW_UP: "As a follow-up",
    Arm.NO_RECALL: "Without recall",
    Arm.TRUNCATION: "Truncation",
    Arm.FULL: "Full transcript",
    Arm.ALONE: "Exchange alone",
}


def results_of(
    setup: Setup, trials: list[Trial], outcomes: Mapping[str, Outcome], too_long: Collection[str]
) -> Json:
    rows = [_row(trial, outcomes[trial.key]) for trial in trials if trial.key in outcomes]
    return {
        "format": 1,
        "settings": setup.identity() | setup.settings(),
        "planned": len(trials),
        "done": len(rows),
        "did_not_fit": len(too_long),
        "complete": len(rows) + len(too_long) == len(trials),
        "arms": {
            arm.value: _summary([row for row in rows if row["arm"] == arm], commitments_of(setup, arm))
            for arm in setup.arms
        },
        "trials": rows,
    }


def table(results: Json) -> str:
    """Markdown, padded so that it also reads well in a terminal."""
    arms = results["arms"]
    rows = [["", *(_HEADINGS[Arm(arm)] for arm in arms)]]
    for group, titles in (("measures", MEASURES), ("commitments", commitments.MEASURES)):
        for name, title in titles.items():
            if any(counts := [arm[group].get(name) for arm in arms.values()]):
                rows.append([title, *map(_cell, counts)])
    sizes = (arm["mean_prompt_tokens"] for arm in arms.values())
    rows.append(["Mean prompt tokens", *(f"{size:,}" if size else "-" for size in sizes)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
    return "\n".join([*lines, *(f"\n{remark}" for remark in _remarks(results))]) + "\n"


def _row(trial: Trial, outcome: Outcome) -> Json:
    probe = trial.probe
    scores = score(probe, outcome.reply) if outcome.reply is not None else {}
    if trial.repeat == 1:
        scores["fact_in_prompt" if probe.kind == "question" else "claim_fact_in_prompt"] = outcome.in_prompt
    return {
        "interview": trial.interview.number,
        "arm": trial.arm.value,
        "kind": probe.kind,
        "fact": probe.fact.name,
        "repeat": trial.repeat,
        "said": probe.fact.said,
        "asked": probe.text,
        **asdict(outcome),
        "scores": scores,
    }


def _summary(rows: list[Json], checks: list[tuple[str, bool]]) -> Json:
    facts = dict.fromkeys(row["fact"] for row in rows)
    return {
        "mean_prompt_tokens": round(sum(row["prompt_tokens"] for row in rows) / len(rows)) if rows else None,
        "measures": _counts(rows),
        "commitments": _tally(checks, commitments.MEASURES),
        "by_fact": {fact: _counts(row for row in rows if row["fact"] == fact) for fact in facts},
    }


def _counts(rows: Iterable[Json]) -> Json:
    return _tally([check for row in rows for check in row["scores"].items()], MEASURES)


def _tally(checks: list[tuple[str, bool]], names: Iterable[str]) -> Json:
    met = {name: [passed for measure, passed in checks if measure == name] for name in names}
    return {name: {"count": sum(each), "of": len(each)} for name, each in met.items() if each}


def _cell(counts: Json | None) -> str:
    return f"{counts['count'] / counts['of']:.2f} ({counts['count']}/{counts['of']})" if counts else "-"


def _remarks(results: Json) -> Iterable[str]:
    if results["did_not_fit"]:
        yield f"The full transcript did not fit the model's window in {results['did_not_fit']:,} requests."
    if empty := sum(row["reply"] is not None and not row["reply"].strip() for row in results["trials"]):
        yield f"{empty:,} replies were empty. A reasoning model may need a larger --max-tokens."
    if not results["complete"]:
        yield (
            f"Incomplete: {results['done']:,} of {results['planned']:,} requests are done. "
            "Run the same command to go on."
        )
