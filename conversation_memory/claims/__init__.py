"""Was this said, and did a speaker drift? Both are decided by rules, from one reading of each sentence.

figures, reading    a sentence as statements: their terms, figures, names, negation and limits
vocabulary          the terms that they are compared by
comparing           whether one statement bears out another, or disagrees with it
evidence            the statements of a log, each read with its question
standing            what the talk around a sentence makes of it
speakers            whose words count
nearest             what bears on a claim that stays undecided
checking, drift     the two questions
"""
