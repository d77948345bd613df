"""Both error rates of the verifier, by set and kind, beside a naive check; and its speed.

python -m benchmarks.verifier --data DIR [--errors SET]
"""

import argparse
import json
import re
import time
from collections import defaultdict
from pathlib import Path

from rapidfuzz import fuzz, utils

from conversation_memory import verify

OURS = ("interview_cases", "model_lines")
NEGATION = re.compile(r"\b(?:no|not|never|none|nobody|nothing|neither|nor|cannot)\b|n't")
FIGURE = re.compile(r"\d+(?:[.,]\d+)*")


def naive(line, source):
    """Fuzzy matching, no new figure, and as many negations as before."""
    line, source = (text.lower().replace("’", "'") for text in (line, source))
    return (
        fuzz.token_set_ratio(line, source, processor=utils.default_process) >= 90
        and set(FIGURE.findall(line)) <= set(FIGURE.findall(source))
        and len(NEGATION.findall(line)) == len(NEGATION.findall(source))
    )


def only_deletes(line, source):
    remaining = iter(re.findall(r"\w+", source.lower()))
    return all(word in remaining for word in re.findall(r"\w+", line.lower()))


def load(folder):
    sets = {
        path.stem: [json.loads(row) for row in path.read_text("utf-8").split("\n") if row.strip()]
        for path in sorted(folder.glob("*.jsonl"))
    }
    if not sets:
        raise SystemExit(f"There are no .jsonl files in {folder}.")
    for rows in sets.values():
        for row in rows:
            row["verify"] = verify(row["line"], row["source"]).ok
            row["naive"] = naive(row["line"], row["source"])
    return sets


def rate(rows, check, faithful):
    verdicts = [row[check] for row in rows if row["faithful"] == faithful]
    return f"{sum(verdicts) / len(verdicts):.1%} ({sum(verdicts)}/{len(verdicts)})" if verdicts else "-"


def print_table(groups):
    print("| | Unfaithful accepted | naive | Faithful accepted | naive |\n|---|---|---|---|---|")
    for name, rows in groups.items():
        rates = (rate(rows, check, faithful) for faithful in (False, True) for check in ("verify", "naive"))
        print(f"| {name} | {' | '.join(rates)} |")
    print()


def by_kind(rows):
    """Some sets name the very verb in the kind, which would give hundreds of rows."""
    kinds = defaultdict(list)
    for row in rows:
        parts = row["kind"].split("/")
        kinds["/".join([parts[0], *parts[2:]] if len(parts) > 3 else parts)].append(row)
    return dict(sorted(kinds.items()))


def cpu_seconds(work):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def print_speed(rows):
    for check in (verify, naive):
        seconds = cpu_seconds(lambda check=check: [check(row["line"], row["source"]) for row in rows])
        print(f"{check.__name__}: {len(rows) / seconds:,.0f} pairs a second")
    accepted = [row for row in rows if row["verify"]]
    seconds = cpu_seconds(lambda: [verify(row["line"], row["source"]) for row in accepted])
    print(f"verify, accepted pairs alone: {len(accepted) / seconds:,.0f} a second")
    prose = " ".join(dict.fromkeys(row["source"] for row in rows))[:100_000]
    sources = {
        "prose": prose,
        "no punctuation": re.sub(r"[^\w ]", "", prose * 2)[:100_000],
        "one sentence repeated": "Um, we pay the rent. " * 4762,
    }
    for name, source in sources.items():
        lines = (source, source[-60:], re.sub(r"\b(?:the|Um,) ", "", source))
        seconds = max(cpu_seconds(lambda line=line, source=source: verify(line, source)) for line in lines)
        print(f"100 KB source, {name}: {seconds:.2f} s for the slowest of three lines")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--errors", metavar="SET", help="print the rows of this set that were misjudged")
    args = parser.parse_args()
    sets = load(args.data / "pairs")
    if args.errors:
        for row in sets[args.errors]:
            if row["verify"] != row["faithful"]:
                print(json.dumps({**row, "reasons": verify(row["line"], row["source"]).reasons}))
        return
    for name, rows in sets.items():
        print(name)
        print_table(by_kind(rows))
    public = [row for name, rows in sets.items() if name not in OURS for row in rows]
    deletions = [row for row in public if only_deletes(row["line"], row["source"])]
    print_table({**sets, "public sets, deletion-only rows": deletions})
    print_speed([row for rows in sets.values() for row in rows])


if __name__ == "__main__":
    main()
