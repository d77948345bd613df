"""Builders for chat histories."""

import json
import random
import re
import time

SUBJECTS = ["planning", "onboarding", "support", "hiring", "design review", "billing", "testing", "reporting"]
PEOPLE = ["Ines", "Tobias", "Priya", "Kwame", "Lucia", "Henrik", "Mei", "Omar"]
CHATTER = [
    "The {subject} side has been a slow process with plenty of back and forth.",
    "People tend to raise {subject} in the hallway more than in meetings.",
    "Most of the {subject} work gets done whenever somebody finds a quiet afternoon.",
    "Nobody has written down how {subject} is supposed to go.",
    "Honestly, the {subject} routine feels a bit different from one week to the next.",
    "Some weeks are calm and some weeks are a scramble around {subject}.",
]
COMPETING = [
    "Last quarter {person} closed {number} tickets about {subject}.",
    "We spent {number} hours on {subject} with {person}.",
    "Our {subject} checklist has {number} items.",
]
PLANTED = [
    ("What do you pay for your help desk?", "We pay $49 per seat per month for the help desk.", "$49"),
    ("Which tracker do you use?", "We adopted Linear in 2021.", "Linear in 2021"),
    ("How big is the company?", "We have 37 employees.", "37 employees"),
]


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def system(content):
    return {"role": "system", "content": content}


def tool_round(label, *results):
    ids = [f"call_{label}_{at}" for at in range(len(results))]
    calls = [{"id": id, "type": "function", "function": {"name": "look", "arguments": "{}"}} for id in ids]
    answers = [
        {"role": "tool", "tool_call_id": id, "content": text} for id, text in zip(ids, results, strict=True)
    ]
    return [assistant(None, tool_calls=calls), *answers]


def filler(turns, seed=0, competing=0.3):
    """Question-and-answer turns of about 80 tokens, some of which name figures and people."""
    rng, messages = random.Random(seed), []
    for _ in range(turns):
        subject = rng.choice(SUBJECTS)
        sentences = rng.sample(CHATTER, 4)
        if rng.random() < competing:
            sentences.insert(rng.randrange(4), rng.choice(COMPETING))
        answer = " ".join(sentences).format(
            subject=subject, person=rng.choice(PEOPLE), number=rng.randint(3, 30)
        )
        messages += [user(f"How is {subject} going?"), assistant(answer)]
    return messages


def planted_interview(turns=200, seed=0):
    """Three facts in the first minutes, then `turns` of other talk, then a closing question."""
    opening = [
        m
        for asked, said, _ in PLANTED
        for m in (user(asked), assistant(f"Let me see. {said} No surprises so far."))
    ]
    return [system("You are being interviewed."), *opening, *filler(turns, seed), user("Anything to add?")]


def wordy_interview(turns):
    """Every answer holds a fact of its own, and fillers that a model can delete and the rules leave."""
    messages = []
    for n in range(turns):
        supplier = f"the {SUBJECTS[n % 8]} supplier in Town{chr(97 + n % 26)}"
        answer = f"Honestly, we paid {supplier}, frankly, ${100 + n} for the spring order."
        messages += [
            user("What happened next?"),
            assistant(f"{answer} {CHATTER[n % 6].format(subject='buying')}"),
        ]
    return [*messages, user("Anything to add?")]


def shown_in(request):
    """The numbered passages of a request to the condenser, without their remarks."""
    found = re.findall(
        r"^\[(\d+)\] (?:\((?:lasting|essential|important|useful)\) )?(.*)", request[-1]["content"], re.M
    )
    return {int(number): text for number, text in found}


def pointing(**phrases):
    """A condenser that lists, under each key, the passages with its phrases. It tests only plumbing."""

    def condenser(request):
        def holding(phrase):
            return [number for number, text in shown_in(request).items() if phrase in text]

        reply = {"essential": []}
        for key, wanted in phrases.items():
            if key in ("replaces", "needs"):
                reply[key] = [[a, b] for one, other in wanted for a in holding(one) for b in holding(other)]
            elif key in ("search", "shorter"):
                reply[key] = {number: text for phrase, text in wanted.items() for number in holding(phrase)}
            else:
                reply[key] = [number for phrase in wanted for number in holding(phrase)]
        return json.dumps(reply)

    return condenser


def dropping_fillers(request):
    """An honest condenser: it chooses each passage with a figure, and words its first sentence shorter."""
    chosen = {number: text for number, text in shown_in(request).items() if re.search(r"\d", text)}
    wordy = {number: text.split(". ")[0].rstrip(".") + "." for number, text in chosen.items()}
    shorter = {number: re.sub(r"Honestly, |, (?:um|frankly),", "", text) for number, text in wordy.items()}
    return json.dumps({"important": list(chosen), "shorter": dict(reversed(shorter.items()))})


def shortening_the_first_payment(request):
    """Chooses one passage of `wordy_interview`, so that its shorter wording is sure to be in the record."""
    shorter = "We paid the planning supplier in Towna $100 for the spring order."
    return pointing(essential=["$100"], shorter={"$100": shorter})(request)


def text_of(messages):
    contents = [message.get("content") or "" for message in messages]
    return "\n".join(c if isinstance(c, str) else "\n".join(p.get("text", "") for p in c) for c in contents)


def wait_for_condenser(memory, patience=20):
    deadline = time.monotonic() + patience
    while memory._engine.condensing.busy:
        assert time.monotonic() < deadline, "the condenser never finished"
        time.sleep(0.005)
