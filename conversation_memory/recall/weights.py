"""The numbers that decide what recall brings back. `benchmarks.recall --ablate` measures each."""


class Weights:
    """A share of 0 or a factor of 1 switches a rule off."""

    # What a word of the message weighs
    sharpness: float = 1.3  # the power of its idf: a question's one rare word matters more than BM25 has it
    preface: float = 0.6  # for a word outside the message's questions, if it has any
    variant: float = 0.7  # for a misspelling, another ending, or half of a compound
    borrowed: float = 0.8  # for a word of the turn before, in a question that names no subject
    date: float = 6.0  # for being of the day that is named: like one rare word
    unknown: float = 0.3  # how much a word that was never said counts against a match
    fewest: float = 2.5  # the rare words that a good match holds, if the message asks nothing

    # What an entry scores
    length: float = 0.22  # the power of its length that its score is divided by
    before: float = 0.7  # the share of the words that only the entry before holds, often the question
    after: float = 0.35  # and of those that only the entry after holds
    nearby: float = 0.12  # and of those further away
    reach: int = 6  # entries, up to which that is
    echo: float = 0.2  # the share of a neighbour's own score that counts whatever its words
    other_speaker: float = 0.4  # the factor if the message names someone else
    advice: float = 0.5  # for a model's list, table or code: it can write that again
    close: float = 0.6  # unless one passage of it holds this share of the message
    recent: float = 0.04  # enough for the later of two like mentions to win
    meaning: float = 1.0  # what a place in the embedder's ranking counts for, beside one in that by words
    least_similarity: float = 0.3  # the cosine below which the embedder has found nothing

    # How far a message looks back, from 0 to 1. It goes by how far it *returns*: how much more of it an old
    # passage holds than the last exchange does. A question about a speaker, a date or a turn has 1 outright.
    returns: float = 0.6  # the factor for any message
    asks: float = 4.0  # and for one that is no more than a question
    only_asks: float = 5.0  # the power of how far it is that: a statement beside a question counts for much
    follows: float = 0.5  # what a question has even if the last exchange holds its words too
    unmarked: float = 0.85  # how far one sentence without a question mark is taken for that
    chance: float = 0.5  # the power by which it falls with the length of a long history
    least: float = 0.25  # below this nothing is recalled

    # How much is quoted
    room: int = 180  # tokens, at `least`; at 1 there is no limit
    floor: float = 0.5  # of the best score, at `least`: what scores less is not worth uncached tokens
    lowest_floor: float = 0.03  # and at 1
    borrowing_floor: float = 0.25  # for taking room from the record, unless the question is explicit
    restated: int = 4  # the best passages, which are quoted even if the record or the notes have them
    short: int = 110  # tokens; a longer message is cut to its best passage at first
    short_of_user: int = 450  # the same for a user's own words, if the message looks back
    rest: float = 1.3  # the rest of it then waits at this share of its score, less for its length
    focus: float = 0.7  # how much of its score it loses if its matches lie far apart
    traced: int = 8  # the best passages, which are followed to their speaker's later mentions
    rare: int = 4  # the most entries that hold a term which is followed
    mention: float = 0.9  # the share of the score that a term's only later mention gets


WEIGHTS = Weights()
