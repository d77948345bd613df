"""The ways to fit a trial into its budget. Each gives, for every probe, whether it counts."""

import json
from collections import Counter

from benchmarks.recall.baselines import newest, truncation
from benchmarks.recorded import MissingReplyError
from conversation_memory import Memory
from conversation_memory.text.sentences import split_sentences
from tests.support.conversations import user, wait_for_condenser
from tests.support.promises import request_tokens

from .trials import ORDINARY, holding

SUMMARISE = (
    "Summarise this conversation in at most {} words, for an assistant that must carry it on without the "
    "original. Keep the facts, decisions, preferences and instructions that may matter later."
)
JUDGE = (
    "Below are a summary of a conversation, and numbered statements. Which statements does the summary "
    "convey, in any words or language? Reply with a JSON list of their numbers, and nothing else."
)


def truncated(trial):
    prompt = truncation(trial.messages, trial.budget)
    return [probe.counts(holding(prompt(probe.message)[:-1])) for probe in trial.probes]


def remembered(trial, model=None, costs=None, **options):
    """The condenser works in the background, and finishes before the next turn."""
    missing, playing, costs = [], True, Counter() if costs is None else costs

    def condenser(messages):
        if not playing:  # no probe may gain by what an earlier one set off
            raise TimeoutError
        try:
            reply = model(messages)
        except MissingReplyError as error:
            missing.append(error)
            raise
        costs.update(calls=1, read=request_tokens(messages), written=request_tokens([user(reply)]))
        costs.update(offered=_wordings_in(reply))
        return reply

    memory = Memory(budget=trial.budget, condenser=condenser if model else "rules", **options)
    rejected = []
    for end, message in enumerate(trial.messages, 1):
        if message["role"] == "user":
            rejected += memory.prepare(trial.messages[:end]).report.rejected
            wait_for_condenser(memory, patience=3600)
            if missing:
                raise missing[0]
    playing, holds = False, {}
    for message in dict.fromkeys([ORDINARY, *(probe.message for probe in trial.probes)]):
        prepared = memory.prepare([*trial.messages, user(message)])
        rejected += prepared.report.rejected
        *earlier, last = prepared.messages
        holds[message] = holding([*earlier, user(last["content"].removesuffix(message))])
        if message == ORDINARY:
            costs.update(used=prepared.report.total_tokens / trial.budget, trials=1)
    costs.update(said=request_tokens(trial.messages), rejected=len(rejected))
    return [probe.counts(holds[probe.message]) for probe in trial.probes]


def _wordings_in(reply):
    """The sentences that it offers as shorter."""
    try:
        return sum(len(split_sentences(text)) for text in json.loads(reply)["shorter"].values())
    except (ValueError, LookupError, TypeError, AttributeError):
        return 0


def summarised(trial, model):
    """One summary of all but the newest half of the budget. It rewords, so the model also judges it."""
    start = newest(trial.messages, trial.budget // 2)
    said = "\n\n".join(f"{message['role']}: {message['content']}" for message in trial.messages[:start])
    summary = model([{"role": "system", "content": SUMMARISE.format(trial.budget * 3 // 10)}, user(said)])
    wanted = sorted({text for probe in trial.probes for text in (probe.wanted, probe.unless) if text})
    listed = "\n".join(f"{number}. {text}" for number, text in enumerate(wanted, 1))
    asked = user(f"Summary:\n{summary}\n\nStatements:\n{listed}")
    conveyed = {
        wanted[number - 1] for number in json.loads(model([{"role": "system", "content": JUDGE}, asked]))
    }
    in_window = holding(trial.messages[start:])
    return [probe.counts(lambda *one: one[0] in conveyed or in_window(*one)) for probe in trial.probes]
