"""A scripted model that points at the passages which match a pattern. It tests plumbing, never choice."""

import json
import re


class Reader:
    """Its keywords replace fields of its replies. Any prompt without numbered passages gets "Noted."."""

    def __init__(self, pattern, **fields):
        self.pattern, self.fields, self.prompts = pattern, fields, []

    def __call__(self, messages):
        self.prompts.append(messages)
        instruction = messages[0]["content"]
        if "JSON" not in instruction:
            return "Noted."
        lines = re.findall(r"^\[(\d+)\] (.*)", messages[-1]["content"], re.MULTILINE)
        found = [int(number) for number, text in lines if re.search(self.pattern, text)]
        reply = {
            "essential": [],
            "direct": found,
            "verdict": "supported" if found else "not_found",
            "passages": found,
            "statements": found,
            "conflicts": [{"pair": found, "kind": "other"}] * (len(found) > 1),
            "findings": [{"finding": "Something was said.", "passages": found}] * bool(found),
            "same": [[int(number) for number, _ in lines]],
        } | self.fields
        return json.dumps({name: value for name, value in reply.items() if f'"{name}"' in instruction})

    def asked(self, field):
        """The prompts that asked for this field, as text."""
        return [one[-1]["content"] for one in self.prompts if f'{{"{field}"' in one[0]["content"]]


def long_interview(*planted, turns=60):
    """Dull talk, with each planted answer a few turns after the last."""
    answers = [
        f"In week {n} we swept the yard, sorted the post and talked over lunch, as ever."
        for n in range(turns)
    ]
    for at, answer in enumerate(planted):
        answers[3 + at * (turns - 10) // len(planted)] = answer
    return [
        {"role": role, "content": text}
        for n, answer in enumerate(answers)
        for role, text in (("user", f"And week {n}?"), ("assistant", answer))
    ]
