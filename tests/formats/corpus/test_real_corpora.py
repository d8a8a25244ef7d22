"""Real files against facts that were counted by other means."""

from collections import Counter
from itertools import chain

import pytest


@pytest.fixture
def inputs(shared):
    return shared / "inputs"


def counts(documents):
    return Counter(chain.from_iterable(documents))


def test_wikiextractor_doc(inputs, documents):
    found = documents(inputs / "wikiextractor-doc")
    assert (len(found), counts(found)["termites"]) == (6, 11)
    assert not {"doc", "url", "curid", "dl", "1em"} & set(counts(found))


def test_wikiextractor_json(inputs, documents):
    found = documents(inputs / "wikiextractor-json")
    assert (len(found), counts(found)["календар"]) == (5, 26)
    assert not {"revid", "curid", "amp"} & set(counts(found))


def test_json_lines_with_no_text_key(inputs, documents, refusal):
    assert "'question', 'answer'); name one with --text-column" in refusal(inputs / "gsm8k.jsonl")
    for column, many in [("question", 61), ("answer", 9)]:
        found = documents(inputs / "gsm8k.jsonl", text_column=column)
        assert (len(found), counts(found)["many"]) == (100, many)
        assert max(counts(found)["question"], counts(found)["answer"]) < 10


def test_csv_with_long_quoted_fields(inputs, documents, refusal):
    assert "'texts'" in refusal(inputs / "inaugural.csv")
    found = documents(inputs / "inaugural.csv", text_column="texts")
    assert (len(found), counts(found)["government"], counts(found)["jefferson"]) == (5, 40, 0)


@pytest.mark.parametrize("format", ["lines", "paragraphs", "files"])
def test_book_with_bom_and_crlf(inputs, documents, format):
    found = documents(inputs / "alice-bom-crlf.txt", format=format)
    assert (found[0][0], counts(found)["project"]) == ("project", 87)
    spaced = documents(inputs / "alice-bom-crlf.txt", format=format, tokenizer="whitespace")
    assert spaced[0][0] == "project"
    assert sum(token.count("don’t") for token in chain(*spaced)) == 61
    assert not any("\r" in token for token in counts(spaced))


def test_latin1_book(inputs, documents, refusal):
    message = refusal(inputs / "verwandlung-latin1.txt")
    assert "verwandlung-latin1.txt, line 39" in message and "--encoding" in message
    found = counts(documents(inputs / "verwandlung-latin1.txt", encoding="latin-1"))
    assert [found[word] for word in ["daß", "dass", "würde", "wurde"]] == [135, 0, 23, 24]


def test_gzipped_russian(inputs, documents):
    found = documents(inputs / "russian.txt.gz")
    assert (len(found), counts(found)["году"], counts(found)["в"]) == (1000, 84, 753)


def test_hindi_keeps_its_vowel_signs(inputs, documents):
    found = documents(inputs / "hindi.txt")
    assert (len(found), counts(found)["में"], counts(found)["है"]) == (500, 433, 182)


def test_chinese(inputs, documents):
    sentences = documents(inputs / "chinese-unsegmented.txt", tokenizer="whitespace")
    assert (len(sentences), counts(sentences).total()) == (500, 541)
    words = counts(documents(inputs / "chinese-segmented.txt", tokenizer="whitespace"))
    assert (words.total(), words["的"], words["世紀"]) == (10_830, 674, 22)


@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_only_unsegmented_text_is_unspaced(inputs, rows, tokenizer):
    def share(name):
        found = rows(inputs / name, tokenizer=tokenizer)
        return sum(row["unspaced"] for row in found) / sum(row["characters"] for row in found)

    assert share("chinese-unsegmented.txt") > 0.3
    assert max(map(share, ["chinese-segmented.txt", "hindi.txt", "russian.txt.gz"])) < 0.01
