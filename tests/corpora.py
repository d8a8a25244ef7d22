"""Small corpora for the tests."""

import numpy as np

ODD_WORDS = ["=1+1", "<script>", "null", "nan", "<unk>", "</s>", 'o"k', "$x$"]
GRID = {
    ("male", "plain"): "man",
    ("female", "plain"): "woman",
    ("male", "royal"): "king",
    ("female", "royal"): "queen",
    ("male", "young"): "boy",
    ("female", "young"): "girl",
}
QUESTIONS = """: people
man king woman queen
man woman king queen
boy girl man woman
: odd
man king =1+1 <script>
man king woman unicorn
"""


def small_documents(seed, count=1200):
    """Each document has a gender and a rank, which choose its people and its other words."""
    random = np.random.default_rng(seed)
    common = [f"w{i}" for i in range(150)] + ODD_WORDS
    documents = []
    for _ in range(count):
        gender, rank = list(GRID)[random.integers(len(GRID))]
        words = [GRID[gender, rank]] * 2 + [random.choice(list(GRID.values()))]
        words += [f"{topic}{i}" for topic in (gender, rank) for i in random.integers(0, 15, 4)]
        words += list(random.choice(common, 5))
        documents.append([str(word) for word in random.permutation(words)])
    return documents


def write_documents(path, documents):
    path.write_text("".join(" ".join(document) + "\n" for document in documents), encoding="utf-8")
    return path
