"""Damaged files are either read or refused in one line that names them."""

import random
import struct

import pytest

from analogies_spark.errors import AnalogiesError
from analogies_spark.formats.questions import read_questions
from analogies_spark.formats.similarity import read_similarity
from analogies_spark.formats.tokenizer import TOKENIZERS, TokenRule
from analogies_spark.formats.vectors import read_vectors
from analogies_spark.formats.word_lists import read_vocabulary, read_word_sets

ROUNDS = 400
SAMPLES = {
    read_questions: [
        b": royal\nman king woman queen\nboy girl he ?\n",
        b'category,a,a*,b,b*\nx,"p, q",r,s,t/u\ny,p,q,r,\n',
        b"cook\tpan/pot\nsmith\tanvil\nbaker\toven\n",
    ],
    read_word_sets: [b"man royal\na b c\n", b"word1;word2\na;b\nc;d\n"],
    read_vocabulary: [b"the 5\nof 3\n", b'word_id,word,count\n0,"\'=a",5\n1,"b",3\n'],
    read_similarity: [b"# pairs\na\tb\t1.5\nc\td\t2\n", b"word1;word2;POS;score\na;b;N;1,5\nc;d;V;2\n"],
    read_vectors: [
        b"2 2\nthe 0.5 -1\nof 2 1e-3\n",
        b"the 0.5 -1\nof 2 3\n",
        b"2 2\nthe %b\nof %b\n" % (struct.pack("<2f", 0.1, -1), struct.pack("<2f", 2, 0.3)),
    ],
}
PIECES = [
    piece.encode() for piece in [*"\n\r\t ,;|\"':/?#-.0\0\x1f\u00a0\ufeff\u2028²٣é", "nan", "9" * 30]
] + [b"\xff"]


def damaged(data, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        piece = rng.choice([*PIECES, b"", b"", data[rng.randrange(len(data) + 1) :][:12]])
        data = data[:start] + piece + data[start + rng.choice([0, 0, 1, 3, 20]) :]
    return data


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("read", SAMPLES, ids=lambda read: read.__name__)
def test_only_our_error_escapes(tmp_path, read):
    rng = random.Random(0)
    messages = []
    for _ in range(ROUNDS):
        path = tmp_path / rng.choice(["damaged.txt", "damaged.csv"])
        path.write_bytes(damaged(rng.choice(SAMPLES[read]), rng))
        try:
            read(str(path), TokenRule(rng.choice(TOKENIZERS)))
        except AnalogiesError as error:
            messages.append(str(error))
    assert 0 < len(messages) < ROUNDS
    assert all(len(message.splitlines()) == 1 and "damaged" in message for message in messages)
