"""How well claims are decided and drifts are found in real interviews, and what that costs.

python -m benchmarks.claims --data DIR [--half development] [--only claims|drifts|speed] [--errors]
"""

import argparse
import random
import statistics
import time
import timeit
from collections import Counter, defaultdict
from pathlib import Path

from conversation_memory import Memory
from conversation_memory.runtime.drift import with_conflicts
from conversation_memory.runtime.tracks import Track
from conversation_memory.text.sentences import split_sentences

from .cases import copies, facts, interviews, planted, real_claims

STATUSES = ("supported", "contradicted", "not_found", "unsure")
RIGHT = {
    "true": {"supported"},
    "false": {"contradicted"},
    "absent": {"not_found"},
    "never": {"contradicted", "not_found", "unsure"},
    "exact": {"supported"},
    "retold": {"supported"},
    "refigured": {"contradicted"},
    "undenied": {"contradicted"},
}
PLANTED = ("true", "false", "absent", "never")
REAL_CLAIMS = 30  # of each kind, from each interview


def new_memory():
    return Memory(budget=4000, condenser="rules")


def share(part, whole):
    return f"{part} of {whole} ({part / max(1, whole):.0%})"


def claims(args):
    rng, memory, hosts = random.Random(0), new_memory(), interviews(args.data, args.half)
    counts, quoted = defaultdict(Counter), 0

    def ask(messages, kind, claim):
        finding = memory.check(messages, claim)
        counts[kind][finding.status] += 1
        if args.errors and finding.status not in RIGHT[kind]:
            print(f"{kind} -> {finding.status}: {claim}  {[one.text[:300] for one in finding.quotes[:2]]}")
        return finding

    for host, some in copies(hosts, facts(args.half)):
        messages = planted(host, [[fact["said"]] for fact in some], rng)
        for fact in some:
            for kind in PLANTED:
                for claim in fact[kind].split(" | ") if kind in fact else ():
                    ask(messages, kind, claim)
    for host in hosts:
        answers = [one["content"] for one in host if one["role"] == "assistant"]
        sentences = [text[start:end] for text in answers for start, end in split_sentences(text)]
        for kind, claim in real_claims(sentences, rng, REAL_CLAIMS):
            quotes = ask(host, kind, claim).quotes
            quoted += kind == "exact" and any(claim.split() and claim in one.original for one in quotes)
    print(f"\n| Claims | Right | {' | '.join(STATUSES)} |\n|{'---|' * 6}")
    right = {kind: sum(counts[kind][status] for status in RIGHT[kind]) for kind in RIGHT}
    for kind in RIGHT:
        row = " | ".join(str(counts[kind][status]) for status in STATUSES)
        print(f"| {kind} | {share(right[kind], counts[kind].total())} | {row} |")
    for name, kinds in (("Planted", PLANTED), ("True and false alone", PLANTED[:2]), ("All", RIGHT)):
        print(f"{name}: {share(sum(map(right.get, kinds)), sum(counts[kind].total() for kind in kinds))}")
    print(f"Exact sentences whose message is quoted: {share(quoted, counts['exact'].total())}")


def drifts(args):
    rng, memory, hosts = random.Random(0), new_memory(), interviews(args.data, args.half)
    found, tried, labelled = Counter(), Counter(), 0
    for kind in ("drift", "fixed", "agrees"):
        for host, some in copies(hosts, [fact for fact in facts(args.half) if kind in fact]):
            conflicts = memory.conflicts(planted(host, [[one["said"], one[kind]] for one in some], rng))
            for fact in some:
                first, second = (fact[key].split(" / ")[1] for key in ("said", kind))
                hits = [
                    one for one in conflicts if (one.earlier.original, one.later.original) == (first, second)
                ]
                tried[kind] += 1
                found[kind] += bool(hits)
                labelled += kind != "agrees" and any(one.announced == (kind == "fixed") for one in hits)
                if args.errors and bool(hits) == (kind == "agrees"):
                    print(f"{kind}: {fact['said']}  >>  {fact[kind]}")
    for kind in tried:
        print(f"{kind}: flagged {share(found[kind], tried[kind])}")
    print(f"Rightly called announced or not: {share(labelled, found['drift'] + found['fixed'])}")
    flags = [one for host in hosts for one in memory.conflicts(host)]
    turns = sum(one["role"] == "user" for host in hosts for one in host)
    print(f"Unplanted interviews: {len(flags)} flags in {turns} turns, {100 * len(flags) / turns:.2f} in 100")
    for one in flags if args.errors else ():
        print(f"  {one.kind}: {one.earlier.text}  >>  {one.later.text}")


def speed(args):
    """The CPU of a wrapped call, of the part of it that serves conflicts, and of reading them."""
    messages = [one for host in interviews(args.data, args.half) for one in host]
    messages = [{"role": one["role"], "content": one["content"]} for one in messages]
    asking = [at + 1 for at, one in enumerate(messages) if one["role"] == "user"]
    for turns in (100, len(asking) - 1):
        reports, calls, reads = [], [], []
        call = Memory(budget=4000, condenser="rules", on_report=reports.append).wrap(lambda messages: "")
        for end in asking[turns - 80 : turns]:
            history, start = messages[:end], time.process_time()
            call(history)
            middle = time.process_time()
            _ = reports.pop().conflicts
            calls.append(middle - start)
            reads.append(time.process_time() - middle)
        call_ms, read_ms = (1000 * statistics.median(each[20:]) for each in (calls, reads))
        print(f"{turns} turns: a call takes {call_ms:.2f} ms, and reading its conflicts {read_ms:.2f} ms")
    track, prepared = Track(None), new_memory().prepare(messages[:9])
    seconds = timeit.timeit(lambda: with_conflicts(prepared, track), number=1000, timer=time.process_time)
    print(f"Of each call, {seconds:.3f} ms make its conflicts readable")
    memory, start = new_memory(), time.process_time()
    memory.conflicts(messages)
    middle = time.process_time()
    for fact in (some := [fact for fact in facts(args.half) if "true" in fact]):
        memory.check(messages, fact["true"].split(" | ")[0])
    each = 1000 * (time.process_time() - middle) / len(some)
    print(
        f"{len(asking)} turns: all conflicts take {middle - start:.1f} s cold, and then a check {each:.0f} ms"
    )


def main():
    parts = {one.__name__: one for one in (claims, drifts, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--half", choices=("development", "held-out"), default="held-out")
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--errors", action="store_true", help="list what was misjudged")
    args = parser.parse_args()
    for name in [args.only] if args.only else parts:
        parts[name](args)


if __name__ == "__main__":
    main()
