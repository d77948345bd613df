"""Compares wordings and placements of recall on a real model.

Retrieval is taken out of the comparison: every variant gets the planted words, their question and a
competing statement, in spoken order. Replies are scored by the rules of `conversation-memory eval`.
"""

import argparse
import json
import time
from collections import defaultdict
from pathlib import Path

from conversation_memory import ChatClient
from conversation_memory.core.report import phrase_pattern
from conversation_memory.evaluation.interviews import build_interviews
from conversation_memory.evaluation.scoring import MEASURES, score
from conversation_memory.text.sentences import split_sentences

TAGS = ("<said_earlier>", "</said_earlier>")
HEADING = ("Earlier in this conversation:", "(End of earlier words.)")
VARIANTS = {  # frame, the model's own label, whether recall precedes the question
    "tags, before": (TAGS, "Assistant", True),
    "tags, You (assistant), before": (TAGS, "You (assistant)", True),
    "heading, before": (HEADING, "Assistant", True),
    "tags, after": (TAGS, "Assistant", False),
}


def ideal_recall(interview, fact):
    """(role, words) pairs."""
    lines, messages = [], interview.messages
    for at in range(2, len(messages), 2):
        text = messages[at]["content"]
        sentences = [text[start:end] for start, end in split_sentences(text)]
        stale = [s for s in sentences if fact.stale and phrase_pattern(fact.stale).search(s)]
        rivals = [s for s in sentences if any(phrase_pattern(p).search(s) for p in fact.rivals[0].split("|"))]
        if said := fact.said if fact.said in text else next(iter(stale), None):
            if text.startswith(said):
                lines.append(("user", messages[at - 1]["content"]))
            lines.append(("assistant", said))
        lines += [("assistant", rival) for rival in rivals]
    return lines


def prompt(interview, probe, variant):
    frame, own, before = VARIANTS[variant]
    quoted = [
        f"{own if role == 'assistant' else 'User'}: “{words}”"
        for role, words in ideal_recall(interview, probe.fact)
    ]
    parts = ["\n".join([frame[0], *quoted, frame[1]]), probe.text]
    newest = {"role": "user", "content": "\n\n".join(parts if before else parts[::-1])}
    return [interview.messages[0], *interview.messages[-2:], newest]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--replies", type=Path, required=True, help="a JSON file; a run resumes from it")
    parser.add_argument("--minutes", type=float, default=float("inf"))
    args = parser.parse_args()
    replies = json.loads(args.replies.read_text()) if args.replies.exists() else {}
    model = ChatClient(args.base_url, args.model, temperature=0, max_tokens=32, timeout=600)
    deadline, scores = time.monotonic() + 60 * args.minutes, defaultdict(list)
    for interview in build_interviews(300, seed=100, questions=20, claims=6):
        for variant in VARIANTS:
            for probe in interview.probes:
                key = f"{interview.number}|{variant}|{probe.text}"
                if key not in replies and time.monotonic() < deadline:
                    replies[key] = model(prompt(interview, probe, variant))
                    args.replies.write_text(json.dumps(replies, indent=1))
                if key in replies:
                    for measure, met in score(probe, replies[key]).items():
                        scores[measure, variant].append(met)
    print("| |", " | ".join(VARIANTS), "|")
    print("|---" * (len(VARIANTS) + 1) + "|")
    for measure, title in MEASURES.items():
        if any(cells := [scores[measure, variant] for variant in VARIANTS]):
            print(f"| {title} |", " | ".join(f"{sum(met)}/{len(met)}" for met in cells), "|")


if __name__ == "__main__":
    main()
