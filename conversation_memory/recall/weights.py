"""The numbers that decide what recall brings back. `benchmarks.recall --ablate` measures each."""

import math
from typing import NamedTuple


class Graded(NamedTuple):
    """A value that goes by how far a message looks back."""

    barely: float
    nearly: float
    looking_back: float


class Weights:
    """A share of 0 or a factor of 1 switches a rule off."""

    # What a word of the message weighs
    sharpness: float = 1.3  # the power of its idf: a question's one rare word matters more than BM25 has it
    vague: float = 0.6  # for a word that questions use freely, such as "get"
    preface: float = 0.6  # for a word outside the message's questions, if it has any
    variant: float = 0.7  # for a misspelling, another ending, or half of a compound
    related: float = 0.6  # for a word of related.toml
    borrowed: float = 0.8  # for a word of the turn before, in a message that names no subject
    date: float = 6.0  # for being of the day that is named: like one rare word

    # What an entry scores
    length: float = 0.33  # the power of its length that its score is divided by
    before: float = 0.7  # the share of the words that only the entry before holds, often the question
    after: float = 0.35  # and of those that only the entry after holds
    nearby: float = 0.2  # and of those up to four entries away
    echo: float = 0.1  # the share of a neighbour's own score that counts whatever its words
    other_speaker: float = 0.4  # the factor if the message names someone else
    other_side: float = 0.5  # or says "you said" of what the user said, or the reverse
    advice: float = 0.5  # for a model's list, table or code that was not asked for: it can write that again
    first_person: float = 0.2  # the gain for speaking of oneself
    recent: float = 0.04  # enough for the later of two like mentions to win
    meaning: float = 1.0  # what a place in the embedder's ranking counts for, beside one in that by words
    least_similarity: float = 0.3  # the cosine below which the embedder has found nothing

    # How far a message looks back. It gets all the free room from 1, which it has outright if it speaks of
    # what was said, or asks about a speaker, a date or a turn. To its score goes how far it *returns*: how
    # much more of it an old passage holds than the last exchange does.
    asks: float = 0.65  # for being no more than a question, to which all of its return is added
    any_question: float = 0.2  # the least share of that for a message with a question, and twice if `past`
    past: float = 0.3  # more, if that is about the past, or about what is the user's own
    returns: float = 0.45  # the share of its return that counts in any other message
    rare_name: float = 0.3  # for naming someone or something that few entries name
    stranger: float = 0.4  # the factor for a name that never came up, if it returns less, and by one word
    ordinary: float = 0.55  # the score from which it gets a little

    # How much is quoted
    room: Graded = Graded(200, 900, math.inf)  # tokens, of those that are free
    least: Graded = Graded(0.6, 0.1, 0.1)  # the share of its rarest words that some passage must hold
    floor: Graded = Graded(0.6, 0.3, 0.03)  # of the best score; what scores less is not worth uncached tokens
    restated: int = 4  # the best passages, which are quoted even if the record or the notes have them
    short: int = 110  # tokens; a longer message is cut to its best passage at first
    short_if_asked: int = 450  # the same for the words of the speaker who is asked about
    rest: float = 1.3  # the rest of it then waits at this share of its score, less for its length
    focus: float = 0.7  # how much of its score it loses if its matches lie far apart
    traced: int = 8  # the best passages, whose facts are followed to their later mentions


WEIGHTS = Weights()
