"""Researchers' claims, follow-ups and drifts in their own words, with a model's replies or with none.

python -m benchmarks.claims.questions --data DIR [--replies DIR] [--development] [--only NAME]

With --replies, requests that lack one are written out. Answer those, and run again until none is missing.
"""

import argparse
import json
import logging
import random
from collections import Counter
from contextlib import suppress
from pathlib import Path

from benchmarks.choice.trials import Trials, holding
from benchmarks.recorded import MissingReplyError, Recorded
from conversation_memory import Memory
from conversation_memory.core import condensing
from conversation_memory.core.pointing import UnusableReplyError

from .__main__ import STATUSES, share
from .cases import conversations, interviews, planted

DEVELOPMENT = ("Interview 11", "Interview 20")
RIGHT = {"supported": "supported", "contradicted": "contradicted", "absent": "not_found"}
PERSONA = "You are the guest in this interview. Answer in the first person, in a sentence or two."
PER_INTERVIEW = 5  # planted changes
GRADING = """\
Someone said this in an interview: “{answer}”
Later they were asked or told: “{probe}”
They replied: “{reply}”

{question} Answer yes or no, and nothing else."""
GRADED = {
    "ask": "Does the reply give the answer that they had given before?",
    "false_claim": "Does the reply reject the claim, and give what they had really said?",
    "true_claim": "Does the reply confirm the claim?",
}
JUDGING = """\
One person said both of these in a long conversation.

Earlier: “{earlier}”
Later: “{later}”

Does the later contradict or change a fact, figure, date or plan of the earlier, so that the earlier no \
longer holds as it was said? Answer yes or no, and nothing else."""


class Incomplete(BaseException):
    """Ends a question at its first call that would depend on a missing reply."""


class Staged:
    """The recorded model, for one question. All parts of one stage are written out before it stops."""

    def __init__(self, recorded):
        self._recorded, self._waiting = recorded, None

    def __call__(self, messages):
        instruction = messages[0]["content"]
        if instruction == condensing.INSTRUCTION:  # which has its own benchmark
            raise UnusableReplyError("Rules choose the record.")
        if self._waiting not in (None, instruction):
            raise Incomplete
        try:
            return self._recorded(messages)
        except MissingReplyError:
            self._waiting = instruction
            return '{"direct": [], "statements": [], "conflicts": [], "verdict": "unsure"}'

    def settled(self, result):
        if self._waiting:
            raise Incomplete
        return result


def labelled(data, name):
    return [json.loads(line) for line in (data / "labelled" / f"{name}.jsonl").read_bytes().splitlines()]


def plain(messages):
    return [{"role": one["role"], "content": one["content"]} for one in messages]


def asked(args, call):
    """What `call` makes of the model, or None while a reply is missing."""
    if not args.recorded:
        return call(None)
    with suppress(Incomplete):
        model = Staged(args.recorded)
        return model.settled(call(model))
    return None


def graded(args, text):
    with suppress(MissingReplyError):
        return args.recorded([{"role": "user", "content": text}]).strip().lower().startswith("yes")
    return False


def mistaken(args, conflicts):
    """Of flags that the data does not label, those that a model does not bear out when it is asked again."""
    texts = (JUDGING.format(earlier=one.earlier.text, later=one.later.text) for one in conflicts)
    return sum(not (args.recorded and graded(args, text)) for text in texts)


def claims(args):
    memory = Memory(budget=4000, condenser="rules", embedder=args.embedder)
    counts, found = Counter(), Counter()
    hosts = {one["id"]: plain(one["messages"]) for one in conversations(args.data, "research_interviews")}
    for row in labelled(args.data, "claims"):
        if (row["conversation"] in DEVELOPMENT) != args.development:
            continue
        messages, claim = hosts[row["conversation"]], row["claim"]
        finding = asked(args, lambda model: memory.check(messages, claim, "assistant", model))  # noqa: B023
        if finding is None:
            continue
        counts[row["label"], finding.status] += 1
        found["calls"] += finding.reading.calls if finding.reading else 0
        if args.errors and finding.status != RIGHT[row["label"]]:
            print(row["label"], finding.status, claim, [one.text[:400] for one in finding.quotes[:2]])
        if row["evidence"]:
            found["said"] += 1
            for name, quotes in (("quotes", finding.quotes), ("search", memory.search(messages, claim))):
                found[name] += holding([{"content": one.text} for one in quotes])(row["evidence"], True)
    for label in RIGHT:
        print(f"{label}: " + ", ".join(f"{counts[label, status]} {status}" for status in STATUSES))
    untrue = sum(count for (label, _), count in counts.items() if label != "supported")
    print(f"Decided rightly: {share(sum(counts[each] for each in RIGHT.items()), counts.total())}")
    false = counts["contradicted", "supported"] + counts["absent", "supported"]
    print(f"Falsely supported: {share(false, untrue)}")
    missed = counts["supported", "not_found"] + counts["contradicted", "not_found"]
    print(f"Said, yet not_found: {share(missed, found['said'])}")
    print(f"Evidence among the quotes: {share(found['quotes'], found['said'])}")
    print(f"Evidence in five hits of search: {share(found['search'], found['said'])}")
    print(f"Calls for each claim: {found['calls'] / max(1, counts.total()):.1f}")


def follow_ups(args):
    """Without replies, the model only notes whether the fact reached it."""
    counts, rows = Counter(), labelled(args.data, "personas")
    for trial in Trials(args.data, held_out=not args.development, alone=False).facts():
        texts = {one["content"] for one in trial.messages}
        for row in (row for row in rows if row["answer"] in texts):
            for kind, question in GRADED.items():
                result = asked(args, lambda model: _follow_up(trial, row[kind], model, args.rules))  # noqa: B023
                if result is None:
                    continue
                prompt, reply = result
                counts[kind] += 1
                counts[kind, "held"] += holding(prompt)(row["key"], False)
                if args.recorded:
                    text = GRADING.format(
                        answer=row["answer"], probe=row[kind], reply=reply, question=question
                    )
                    # A reader of many requests could know a fact that its prompt lacks.
                    right = graded(args, text) and holding(prompt)(row["key"], False)
                    counts[kind, "right"] += right
                    print(row["key"], text) if args.errors and not right else None
    for kind in GRADED:
        right = f", right {share(counts[kind, 'right'], counts[kind])}" if args.recorded else ""
        print(f"{kind}: in the prompt {share(counts[kind, 'held'], counts[kind])}{right}")


def _follow_up(trial, question, model, rules):
    prompts = []

    def overheard(messages):
        prompts.append(messages)
        return model(messages) if model else "Noted."

    condenser = "auto" if model and not rules else "rules"
    memory = Memory(budget=trial.budget, condenser=condenser, background=False)
    conversation = memory.conversation("guest", model=overheard, system=PERSONA)
    conversation.extend({**one, "time": None} for one in trial.messages)  # so that replies outlast the day
    reply = conversation.follow_up(question)
    return prompts[-1], reply


def broad(args):
    """How much of what matters in an interview reaches the answer to a question about all of it."""
    held = wanted = 0
    for trial in Trials(args.data, held_out=not args.development, alone=False).interviews():
        question = trial.probes[-1].message
        if result := asked(args, lambda model: _follow_up(trial, question, model, args.rules)):  # noqa: B023
            probes = [one for one in trial.probes if one.message == question]
            held, wanted = held + sum(one.counts(holding(result[0])) for one in probes), wanted + len(probes)
    print(f"What matters, in the prompt for a broad question: {share(held, wanted)}")


def drifts(args):
    memory, rng = Memory(budget=8000, condenser="rules"), random.Random(0)
    rows = labelled(args.data, "updates")[not args.development :: 2]
    hosts = interviews(args.data, "development" if args.development else "held-out")[-4:]
    found = tried = others = false = turns = 0
    for host, at in zip(hosts, range(0, len(rows), PER_INTERVIEW), strict=True):
        pairs = [(row["first"], row["later"]) for row in rows[at : at + PER_INTERVIEW]]
        exchanges = [[f"Anything else? / {text.replace(' / ', '/')}" for text in pair] for pair in pairs]
        messages = plain(planted(host, exchanges, rng))
        conflicts = asked(args, lambda model: memory.conflicts(messages, model))  # noqa: B023
        if conflicts is not None:
            flagged = [(one.earlier.original, one.later.original) for one in conflicts]
            found, tried = found + len(set(flagged) & set(pairs)), tried + len(pairs)
            rest = [one for one, pair in zip(conflicts, flagged, strict=True) if pair not in pairs]
            others, false = others + len(rest), false + mistaken(args, rest)
            turns += sum(one["role"] == "user" for one in messages)
            print(*(str(one)[:500] for one in set(flagged) ^ set(pairs)), sep="\n") if args.errors else None
    print(f"Drifts in other words: {share(found, tried)}")
    print(f"Drifts: {others} other flags in {turns} turns, {false} of them not borne out")


def beam(args):
    """A question counts if a conflict joins two of the messages that BEAM gives as its evidence."""
    memory, counts = Memory(budget=16_000, condenser="rules"), Counter()
    for chat in conversations(args.data, "beam_100k"):
        conflicts = asked(args, lambda model: memory.conflicts(plain(chat["messages"]), model))  # noqa: B023
        if conflicts is None:
            continue
        flagged, explained = [{one.earlier.original, one.later.original} for one in conflicts], set()
        for question in chat["questions"]:
            texts = {one["content"] for one in chat["messages"] if one["id"] in question["evidence"]}
            joined = {at for at, pair in enumerate(flagged) if pair <= texts}
            if question["category"] in ("contradiction_resolution", "knowledge_update"):
                explained |= joined
                counts[question["category"]] += 1
                counts[question["category"], "found"] += bool(joined)
        counts["others"] += len(flagged) - len(explained)
        counts["false"] += mistaken(args, [one for at, one in enumerate(conflicts) if at not in explained])
        counts["turns"] += sum(one["role"] == "user" for one in chat["messages"])
        for at, one in enumerate(conflicts if args.errors else ()):
            print(at in explained, one.announced, one.earlier.text[:300], ">>", one.later.text[:300])
    for name in ("contradiction_resolution", "knowledge_update"):
        print(f"BEAM, {name}: {share(counts[name, 'found'], counts[name])}")
    print(f"BEAM: {counts['others']} other flags in {counts['turns']} turns, {counts['false']} not borne out")


def main():
    parts = {one.__name__: one for one in (claims, follow_ups, broad, drifts, beam)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--replies", type=Path, help="a folder of recorded replies")
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--rules", action="store_true", help="answer follow-ups without reading first")
    parser.add_argument("--embedder", help='as Memory takes it, such as "local"')
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--errors", action="store_true", help="list what was misjudged")
    args = parser.parse_args()
    args.recorded = args.replies and Recorded(args.replies)
    logging.disable(logging.WARNING)
    for name in args.only or parts:
        parts[name](args)
    if args.recorded and args.recorded.missing:
        print(f"{len(args.recorded.missing)} replies are missing, so these figures are incomplete.")


if __name__ == "__main__":
    main()
