"""What memory is compared with. Each takes a history, and gives a function from a question to a prompt."""

import math
from collections import Counter, defaultdict

import Stemmer

from conversation_memory.text.terms import STOP_WORDS
from tests.support.promises import request_tokens, tokens

from .cases import words

K1, B = 1.2, 0.75


def newest(messages, room):
    """The index of the first of the newest messages that fit."""
    start = len(messages)
    while start and (room := room - request_tokens([messages[start - 1]]) + 3) >= 0:
        start -= 1
    return start


def truncation(messages, budget):
    def prompt(question):
        asked = {"role": "user", "content": question}
        return [*messages[newest(messages, budget - request_tokens([asked])) :], asked]

    return prompt


def plain_bm25(messages, budget):
    """Okapi BM25 over whole messages, with stems and names. It gets half the budget."""
    stemmer = Stemmer.Stemmer("english")

    def terms(text):
        return stemmer.stemWords([word for word in words(text) if word not in STOP_WORDS])

    lines = [f"{message.get('name', message['role'])}: {message['content']}" for message in messages]
    counts = [Counter(terms(line)) for line in lines]
    lengths = [count.total() for count in counts]
    average = sum(lengths) / len(lengths)
    postings = defaultdict(list)
    for at, count in enumerate(counts):
        for term in count:
            postings[term].append(at)

    def prompt(question):
        window = truncation(messages, budget // 2)(question)
        scores = Counter()
        for term in dict.fromkeys(terms(question)):
            idf = math.log(1 + (len(lines) - len(postings[term]) + 0.5) / (len(postings[term]) + 0.5))
            for at in postings[term]:
                times = counts[at][term]
                scores[at] += idf * times * (K1 + 1) / (times + K1 * (1 - B + B * lengths[at] / average))
        room, chosen = budget - request_tokens(window) - 4, []
        for at, _ in scores.most_common():
            if at <= len(messages) - len(window) and tokens(lines[at]) < room:
                chosen.append(at)
                room -= tokens(lines[at]) + 1
        return [{"role": "user", "content": "\n".join(lines[at] for at in sorted(chosen))}, *window]

    return prompt
