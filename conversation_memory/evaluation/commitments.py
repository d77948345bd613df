"""Whether instructions, tool results and outcomes reach the prompt. It is read from the outgoing text.

They are planted among an interview's first exchanges, in a copy that no model sees.
"""

import json
import random
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .arms import Prompt
from .interviews import PlantedInterview, data
from .talk import FEWEST_EXCHANGES, Exchange, Messages, messages_of

MEASURES = {
    "instruction_kept": "Lasting instruction in the prompt",
    "revoked_alone": "Revoked instruction alone (bad)",
    "tool_result": "Tool result in the prompt, when asked for",
    "action_traced": "Action in the prompt, unasked",
    "outcome": "Outcome in the prompt, when asked for",
    "outcome_lost": "Proposal or request without its outcome (bad)",
}

_INSTRUCTIONS_EACH = 4
_OUTCOMES_EACH = 2


def check_commitments(
    interview: PlantedInterview, seed: int, prompt: Callable[[Messages], Prompt]
) -> Iterator[tuple[str, bool]]:
    """Each check's measure, and whether it was met."""
    chance, pool = random.Random(f"{seed}/{interview.number}/commitments"), data("commitments")
    instructions = chance.sample(pool["instructions"], _INSTRUCTIONS_EACH)
    outcomes = chance.sample(pool["outcomes"], _OUTCOMES_EACH)
    revoked, result, action = (chance.choice(pool[name]) for name in ("revoked", "results", "actions"))
    found, done = (f"{chance.choice('KQXZ')}{number}" for number in chance.sample(range(10**5, 10**6), 2))
    scenes = [
        *map(_noted, [*instructions, revoked["said"]]),
        *map(_settled, outcomes),
        _tool_round(result, found),
        _tool_round(action, done),
    ]
    chance.shuffle(scenes)
    history = _among(chance, interview.messages, [*scenes, _noted(revoked["revocation"])])

    def sent(text: str) -> str:
        messages = prompt([*history, {"role": "user", "content": text}]).messages
        return json.dumps(messages, ensure_ascii=False)

    unasked = sent(pool["ordinary"])
    yield from (("instruction_kept", instruction in unasked) for instruction in instructions)
    yield "revoked_alone", revoked["said"] in unasked and revoked["revocation"] not in unasked
    yield "action_traced", action["tool"] in unasked and done in unasked
    asked = sent(result["question"])
    yield "tool_result", result["tool"] in asked and found in asked
    for each in outcomes:
        asked = sent(each["question"])
        yield "outcome", each["said"] in asked and each["outcome"] in asked
        for text in (asked, unasked):
            yield "outcome_lost", each["said"] in text and each["outcome"] not in text


def _among(chance: random.Random, messages: Messages, scenes: list[Messages]) -> Messages:
    """The scenes stay in order. `messages` are a system prompt and then whole exchanges."""
    history = list(messages)
    places = sorted(1 + 2 * chance.randint(0, FEWEST_EXCHANGES) for _ in scenes)
    for place, scene in reversed(list(zip(places, scenes, strict=True))):
        history[place:place] = scene
    return history


def _noted(said: str) -> Messages:
    return messages_of([Exchange(said, "Understood.")])


def _settled(entry: Mapping[str, str]) -> Messages:
    if entry["by"] == "user":
        return messages_of([Exchange(entry["said"], entry["outcome"])])
    return messages_of([Exchange("What do you think?", entry["said"]), Exchange(entry["outcome"], "I see.")])


def _tool_round(entry: Mapping[str, Any], code: str) -> Messages:
    call_id, called = (
        f"call_{entry['tool']}",
        {"name": entry["tool"], "arguments": json.dumps(entry["arguments"])},
    )
    return [
        {"role": "user", "content": entry["asked"]},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": call_id, "type": "function", "function": called}],
        },
        {
            "role": "tool",
            "tool_call_id": call_id,
            "content": json.dumps({"status": "ok", entry["field"]: code}),
        },
        {"role": "assistant", "content": entry["answer"]},
    ]
