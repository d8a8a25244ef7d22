"""The definitions of docs/definitions.md, enumerated one choice at a time."""

import math
from collections import Counter, defaultdict
from itertools import permutations

WEIGHTS = {
    "harmonic": lambda d, window: 1 / d,
    "linear": lambda d, window: (window - d + 1) / window,
    "flat": lambda d, window: 1,
}


class BruteForce:
    def __init__(self, documents, vocabulary, window, weighting="harmonic", unknown="keep", largest=2):
        self.counts = defaultdict(Counter)  # by ordered tuple of words, then by context
        self.choices = defaultdict(set)
        known = set(vocabulary)
        for number, document in enumerate(documents):
            tokens = [token for token in document if token in known or unknown == "keep"]
            for centre, context in enumerate(tokens):
                near = range(max(0, centre - window), min(len(tokens), centre + window + 1))
                slots = [i for i in near if i != centre and tokens[i] in known and context in known]
                for size in range(1, largest + 1):
                    for choice in permutations(slots, size):
                        words = tuple(tokens[i] for i in choice)
                        weights = (WEIGHTS[weighting](abs(i - centre), window) for i in choice)
                        self.counts[words][context] += math.prod(weights)
                        self.choices[words].add((number, frozenset(choice)))

    def pairs(self):
        singles = ((words[0], row) for words, row in self.counts.items() if len(words) == 1)
        return {(word, context): count for word, row in singles for context, count in row.items()}

    def z(self, size):
        return sum(row.total() for words, row in self.counts.items() if len(words) == size)

    def support(self, words):
        return len(self.choices[tuple(words)])

    def p(self, words):
        return self.counts[tuple(words)].total() / self.z(len(words))

    def tau(self, words):
        return math.log(self.p(words) / math.prod(self.p([word]) for word in words))
