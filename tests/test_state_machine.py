"""Random conversations, edited, rewound and branched, under a condenser that misbehaves."""

import copy
from unittest.mock import patch

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from conversation_memory import Memory
from conversation_memory.core import plan
from conversation_memory.core.rendering import MEMORY_FRAME
from tests.support.conversations import (
    assistant,
    dropping_fillers,
    system,
    text_of,
    tool_round,
    user,
    wordy_interview,
)
from tests.support.promises import QUOTE_LINE, block, check_promises

SENTENCES = [
    "Honestly, we pay, um, $49 per seat for the Linear licence every single month.",
    "Sorry, no, 15.",
    "We have 12 people.",
    "Do you use Slack for support?",
    "Yes.",
    "Okay.",
    "It broke twice in 2021.",
    "I prefer trains because I hate driving.",
    'She said, "We are late. Ship it."',
    "私たちは東京に住んでいます。",
    "<|endoftext|>",
    "Nothing much happened that whole long and rainy week.",
]
speech = st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=12).map(" ".join)


def failing(messages):
    raise RuntimeError("down")


CONDENSERS = {
    "honest": dropping_fillers,
    "failing": failing,
    "empty": lambda messages: "",
    "inventing": lambda messages: messages[-1]["content"] + " We pay $9,999.",
    "cut off": lambda messages: messages[-1]["content"][:25],
}


class Conversations(RuleBasedStateMachine):
    @initialize(turns=st.integers(0, 40), recall=st.booleans())
    def open(self, turns, recall):
        self.condenser, self.budget, self.other = "honest", 900, None
        self.memory = Memory(
            budget=self.budget,
            condenser=lambda messages: CONDENSERS[self.condenser](messages),
            background=False,
            recall=recall,
        )
        self.history = [system("SYSTEM-TEXT"), *wordy_interview(turns)]
        self.previous = None

    @rule(answer=speech, question=speech, name=st.sampled_from([None, "Ada"]))
    def append_turn(self, answer, question, name):
        self.history += [assistant(answer), user(question, name=name) if name else user(question)]

    @rule(said=speech, as_parts=st.booleans())
    def speak_again(self, said, as_parts):
        self.history.append(user([{"type": "text", "text": said}] if as_parts else said))

    @rule(sizes=st.lists(st.sampled_from([1, 20, 600]), min_size=1, max_size=3), rounds=st.integers(1, 6))
    def call_tools(self, sizes, rounds):
        for _ in range(rounds):
            self.history += tool_round(len(self.history), *("TOOL-TEXT 77. " * size for size in sizes))

    @rule(data=st.data(), said=speech)
    def edit_in_place(self, data, said):
        spoken = [m for m in self.history if m["role"] in ("user", "assistant") and m["content"]]
        spoken[data.draw(st.integers(0, len(spoken) - 1))]["content"] = said
        self.previous = None

    @rule(data=st.data())
    def rewind(self, data):
        asked = [at for at, message in enumerate(self.history) if message["role"] == "user"]
        del self.history[data.draw(st.sampled_from(asked)) + 1 :]
        self.previous = None

    @rule()
    def branch(self):
        self.other = copy.deepcopy(self.history)

    @precondition(lambda self: self.other)
    @rule()
    def switch_branch(self):
        self.history, self.other, self.previous = self.other, self.history, None

    @rule(budget=st.sampled_from([600, 900, 2000]))
    def change_budget(self, budget):
        self.budget, self.previous = budget, None

    @rule(name=st.sampled_from(list(CONDENSERS)))
    def change_condenser(self, name):
        self.condenser = name

    @rule()
    def lose_the_cache(self):
        self.memory.forget(self.history)
        self.previous = None

    @invariant()
    def promises_hold(self):
        before = copy.deepcopy(self.history)
        with patch.object(plan, "share_out", wraps=plan.share_out) as share_out:
            prepared = self.memory.prepare(self.history, budget=self.budget)
        # The budget is divided anew when a conversation turns to tools, or away from them.
        shares = [call.kwargs for call in share_out.call_args_list]
        assert self.history == before
        check_promises(self.history, prepared.messages, prepared.report, self.budget)
        remembered = block(prepared.messages, MEMORY_FRAME)
        assert "9,999" not in text_of(prepared.messages)
        assert all(
            who.startswith("Tool ") for who, said in QUOTE_LINE.findall(remembered) if "TOOL-TEXT" in said
        )
        assert "SYSTEM-TEXT" not in remembered
        # With one turn in the window, memory may have had to shrink to make room for it.
        evicted = prepared.report.seen - prepared.report.in_window, prepared.report.rounds_dropped, shares
        if prepared.report.in_window > 1:
            if self.previous and self.previous[0] == evicted:
                assert remembered == self.previous[1]
            self.previous = (evicted, remembered)


Conversations.TestCase.settings = settings(max_examples=60, stateful_step_count=25)
TestConversations = Conversations.TestCase
