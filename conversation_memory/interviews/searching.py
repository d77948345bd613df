"""What the participants of a study said about something. No model is called."""

from dataclasses import dataclass, field
from itertools import islice

from ..conversations.conversation import Conversation
from ..text.sentences import split_sentences
from ..text.terms import content_terms
from ..transcripts.exports import Spoken
from .clauses import sentences_of
from .transfer import spoken

_EVERY_HIT = 10_000
_LONGEST_OPENING = 600  # characters of an answer

# In "Who mentioned drift?", the words that are about the study and not about what was said in it.
_ASKING = frozenset(
    content_terms("mention say talk discuss bring participant interviewee respondent people anyone anybody")
)


@dataclass(frozen=True)
class Hit:
    """Words that were said in one interview. `participant` is the interview's id."""

    participant: str
    speaker: str
    role: str
    turn: int
    time: str | None
    quote: str = field(repr=False)


def subject_terms(query: str) -> set[str]:
    terms = set(content_terms(query))
    return terms - _ASKING or terms


def hits_in(conversation: Conversation, query: str) -> list[Hit]:
    """Best first, from either side of the interview, and never from its follow-ups."""
    terms = subject_terms(query)
    subject = " ".join(word for word in query.split() if terms.intersection(content_terms(word)))
    said = {(each.turn, each.content): each for each in spoken(conversation, follow_ups=False)}
    hits = (
        hit_of(conversation.id, source, quote.text)
        for quote in (conversation.search(subject, limit=_EVERY_HIT) if subject else ())
        if (source := said.get((quote.turn, quote.original)))
    )
    # Search also gives a hit's surroundings, and leaves out weak hits, which a count of interviews needs.
    found = [hit for hit in hits if share_held(hit, query)]
    complete = {(hit.turn, hit.role) for hit in found if share_held(hit, query) == 1}
    for each in said.values():
        if terms and (each.turn, each.role) not in complete and terms <= set(content_terms(each.content)):
            whole = (text for text in sentences_of(each.content) if terms <= set(content_terms(text)))
            found += [hit_of(conversation.id, each, text) for text in islice(whole, 1)]
    return found


def passages_on(conversation: Conversation, question: str, limit: int) -> list[Hit]:
    """The participant's words that match, and then the start of their answer to each question that does."""
    hits = hits_in(conversation, question)
    found = [hit for hit in hits if hit.role == "assistant"][:limit]
    said = reversed(spoken(conversation, follow_ups=False))
    answers = {each.turn: each for each in said if each.role == "assistant"}
    for turn in (hit.turn for hit in hits):
        if len(found) < limit and turn in answers and all(hit.turn != turn for hit in found):
            ends = [end for _, end in split_sentences(answers[turn].content)] or [0]
            end = max((end for end in ends if end <= _LONGEST_OPENING), default=ends[0])
            found.append(hit_of(conversation.id, answers[turn], answers[turn].content[:end]))
    return found


def hit_of(id: str, said: Spoken, quote: str | None = None) -> Hit:
    return Hit(id, said.name or said.role.title(), said.role, said.turn, said.time, quote or said.content)


def share_held(hit: Hit, query: str) -> float:
    """The share of the query's words that a hit holds."""
    terms = subject_terms(query)
    return len(terms.intersection(content_terms(hit.quote))) / len(terms)
