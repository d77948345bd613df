"""Was this said, and did a speaker drift? A model decides if there is one. Rules decide only plain cases.

verdicts, contradictions   what a model is asked, and what its reply must show
checking, drift            the same two questions, by rules
comparing                  the one comparison: figures, names and negation
reading, figures           a sentence as statements
evidence                   a log's statements, each read with its question, and what shakes them
speakers, vocabulary       whose words count, and the terms that they are compared by
"""
