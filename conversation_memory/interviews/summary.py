"""One answer across a study, for the researcher. It is stored nowhere, and no respondent's prompt sees it."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest

from ..conversations.conversation import Conversation
from ..conversations.quoting import one_line
from ..errors import BudgetError, InputError
from ..llm.client import ChatClient
from ..memory import Memory
from ..text.reasoning import without_reasoning
from ..text.sentences import split_sentences
from ..text.terms import content_terms
from ..transcripts.exports import Spoken
from .citations import Checked, checked
from .searching import Hit, hit_of, passages_on, subject_terms
from .transfer import spoken

Messages = list[dict[str, str]]

_HITS_AN_INTERVIEW = 20
_LONGEST_QUESTION = 160
_SYSTEM = (
    "You help a researcher with a study of interviews. Answer from the passages alone. If they do not answer "
    "the question, say so."
)
# No example is shown, since a small model credits the study with what the example's people said.
_TASK = (
    "Answer in one to three sentences. Then list the evidence, one line for each interview that has some. "
    'Copy a few words exactly from its passages, in this form:\n- name of the interview: "its exact words"'
)


@dataclass(frozen=True)
class Reading:
    """How much of the study the model was shown."""

    passages: int
    left_out: int  # passages that matched, and did not fit the budget
    interviews: int
    of_interviews: int
    words: int
    of_words: int  # all that the participants said


@dataclass(frozen=True)
class Summary:
    """The model's answer, after its quotations were checked. With nothing to read, it was not called."""

    answer: Checked
    read: Reading
    passages: list[Hit] = field(repr=False)


def summarise(
    interviews: Sequence[Conversation],
    question: str,
    client: ChatClient,
    budget: int,
    system: str | None = None,
) -> Summary:
    counting = Memory(budget=budget, condenser="rules", recall=False)
    said = {each.id: spoken(each, follow_ups=False) for each in interviews}
    answers = [hit_of(id, each) for id in said for each in said[id] if each.role == "assistant"]

    def request(passages: Sequence[Hit]) -> Messages:
        return [
            {"role": "system", "content": system or _SYSTEM},
            {"role": "user", "content": f"{_listed(passages, said)}\n\nQuestion: {question}\n\n{_TASK}"},
        ]

    def too_large(passages: Sequence[Hit]) -> bool:
        try:
            messages = request(passages)
            return counting.prepare(messages, model=client.model).messages != messages
        except BudgetError:
            return True

    # A small study is read whole. Otherwise, among equal passages, the interviews take turns.
    found = answers
    if too_large(answers):
        ranks = zip_longest(*(passages_on(each, question, _HITS_AN_INTERVIEW) for each in interviews))
        found = _merged([hit for rank in ranks for hit in rank if hit], question, said)
    read = found[: bisect_left(range(1, len(found) + 1), True, key=lambda count: too_large(found[:count]))]
    if found and not read:
        raise InputError("Not one passage fits beside the question. Raise --budget.")
    reply = without_reasoning(client(request(read))) if read else ""
    whose = {hit.participant for hit in read}
    reading = Reading(len(read), len(found) - len(read), len(whose), len(said), _words(read), _words(answers))
    return Summary(checked(reply, question, said), reading, _in_order(read))


def _merged(passages: list[Hit], question: str, said: dict[str, list[Spoken]]) -> list[Hit]:
    """Each interview ranked its own. Across them, a word counts for more the rarer it is in the study."""
    terms = subject_terms(question)
    held = [(id, each, terms.intersection(content_terms(each.content))) for id in said for each in said[id]]
    uses = Counter(term for _, _, found in held for term in found)
    asked = {(id, each.turn): found for id, each, found in held if each.role == "user"}

    def worth(hit: Hit) -> float:
        own = terms.intersection(content_terms(hit.quote))
        either = own | asked.get((hit.participant, hit.turn), set())
        return sum((1 if term in own else 0.5) / math.sqrt(uses[term] or 1) for term in sorted(either))

    return sorted(passages, key=worth, reverse=True)


def _listed(passages: Sequence[Hit], said: dict[str, list[Spoken]]) -> str:
    """An answer that is read from its start comes with its question, without which "Yes" means nothing."""
    turns = {(id, each.turn, each.role): each.content for id in said for each in reversed(said[id])}
    blocks = []
    for id, hits in groupby(_in_order(passages), lambda hit: hit.participant):
        lines = []
        simulated = " (simulated)" if said[id][0].simulated else ""
        for hit in hits:
            asked = turns.get((id, hit.turn, "user"), "")
            opens = asked and turns[id, hit.turn, "assistant"].startswith(hit.quote)
            starts = (
                [at for at, _ in split_sentences(asked) if len(asked) - at <= _LONGEST_QUESTION]
                if opens
                else []
            )
            about = f" (asked: {one_line(asked[starts[0] :])})" if starts else ""
            lines.append(f"{one_line(id)}{simulated}{about}: “{one_line(hit.quote)}”")
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _in_order(passages: Sequence[Hit]) -> list[Hit]:
    return sorted(passages, key=lambda hit: (hit.participant, hit.turn))


def _words(passages: Sequence[Hit]) -> int:
    return sum(len(hit.quote.split()) for hit in passages)
