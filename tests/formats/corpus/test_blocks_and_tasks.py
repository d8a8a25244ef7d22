"""Seeded tests of how documents are cut into blocks and files into tasks, and of damaged input."""

import csv
import gzip
import io
import json
import random
import re
import tracemalloc

import pytest

from analogies_spark.errors import AnalogiesError
from analogies_spark.formats.corpus import CorpusOptions, find_corpus, read_task
from analogies_spark.formats.tokenizer import SEPARATOR, TokenRule


def random_text(rng, gaps=(" ", " ", " ", "\t", "  ", "\xa0")):
    words = ["a", "bé", "世紀", 'q"', "c,", "long" * 10]
    return "w" + "".join(rng.choice(gaps) + rng.choice(words) for _ in range(rng.choice([0, 3, 40])))


def random_file(rng, format):
    """A file's content, and the texts in it."""
    end = rng.choice(["\n", "\r\n", "\r"])
    gaps = [" ", " ", "\t", "\xa0", " " if format == "lines" else end]
    texts = [random_text(rng, gaps) for _ in range(rng.randint(1, 6))]
    match format:
        case "lines":
            content = rng.choice([end, end * 2]).join(texts)
        case "paragraphs":
            content = rng.choice([end * 2, f" {end}\t{end}{end}"]).join(texts)
        case "jsonl":
            content = end.join(json.dumps({"text": text}, ensure_ascii=rng.random() < 0.5) for text in texts)
        case "wikiextractor":
            content = end.join(f'<doc id="1">{end}{text}{end}</doc>' for text in texts)
        case _:
            buffer = io.StringIO()
            writer = csv.writer(buffer, delimiter="," if format == "csv" else "\t", lineterminator=end)
            writer.writerows([("id", "text"), *enumerate(texts)])
            content = buffer.getvalue()
    return (rng.choice(["", "\ufeff"]) + content + rng.choice(["", end])).encode(), texts


FORMATS = ["lines", "paragraphs", "jsonl", "wikiextractor", "csv", "tsv"]


@pytest.mark.parametrize("format", FORMATS)
def test_any_task_size_gives_the_same_rows(format, tiny_blocks, write, rows, documents):
    rng = random.Random(format)
    for _ in range(25):
        content, texts = random_file(rng, format)
        path, options = write("a", content), {"format": format, "tokenizer": "whitespace"}
        assert documents(path, **options) == [text.split() for text in texts]
        whole = rows(path, **options)
        assert rows(path, size=rng.randint(9, 150), **options) == whole
        assert rows(write("a", gzip.compress(content)), size=20, **options) == whole


def test_blocks_end_at_the_first_white_space_past_each_multiple(tiny_blocks, write, rows):
    rng = random.Random(2)
    for _ in range(40):
        line = random_text(rng).encode()
        gaps = [gap.start() for gap in re.finditer(rb"\s", line)]
        firsts = (next((gap for gap in gaps if gap >= at), None) for at in range(16, len(line), 16))
        cuts = [0, *sorted(set(firsts) - {None})]
        pieces = [
            line[start:end].decode().split() for start, end in zip(cuts, [*cuts[1:], None], strict=True)
        ]
        expected = [
            (cut // 16, len(cuts) == 1, piece) for cut, piece in zip(cuts, pieces, strict=True) if piece
        ]
        margin = rng.randrange(30)
        found = rows(write("a", b"\n" * margin + line + b"\n"), size=25, tokenizer="whitespace")
        assert [
            (row["block_id"], row["is_whole"], row["tokens"].split(SEPARATOR)) for row in found
        ] == expected
        assert {row["document_id"] for row in found} == {margin}


def test_one_long_line_is_shared_evenly_and_small_files_are_packed(write):
    def sizes(path, size=None):
        return [task.size for task in find_corpus([str(path)], CorpusOptions()).tasks(size)]

    shares = sizes(write("line.txt", b"word " * 800_000), 500_000)
    assert len(shares) == 8 and sum(shares) == 4_000_000 and max(shares) < 600_000
    small = [write(f"small/{number}.txt", "a b") for number in range(50)]
    assert sizes(small[0].parent) == [150]


@pytest.mark.parametrize("format", ["lines", "paragraphs", "files"])
def test_a_long_compressed_line_is_never_held_whole(format, write):
    path = write("a.gz", gzip.compress((b"x" * 99 + b" ") * 10_000) * 40)
    (task,) = find_corpus([str(path)], CorpusOptions(format)).tasks()
    next(read_task(task, TokenRule()))  # the first batch imports modules
    tracemalloc.start()
    try:
        tokens = sum(sum(batch["length"].tolist()) for batch in read_task(task, TokenRule()))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert tokens == 400_000
    assert peak < 25_000_000


SPLICES = [
    b'"',
    b"\n",
    b"\r",
    b"\t",
    b",",
    b"\0",
    b"\xff",
    b"\\",
    b"[" * 2000,
    b"{{",
    b"&#99999999;",
    b"\\ud800",
]
SPLICES += [b"\n</doc>\n", b"\n<doc ", b'\n{"text": ["a"]}\n', b"<ref>", b"\x1f", b""]


@pytest.mark.parametrize("format", FORMATS)
def test_damage_gives_the_same_rows_at_any_task_size_or_one_line(format, tiny_blocks, write, rows):
    rng = random.Random(f"damaged {format}")
    outcomes = set()
    for _ in range(60):
        content = bytearray(random_file(rng, format)[0])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content) + 1)
            content[at : at + rng.randrange(3)] = rng.choice(SPLICES)
        path, options = write("damaged", content), {"format": format, "skip_broken": rng.random() < 0.5}
        try:
            whole = rows(path, **options)
        except AnalogiesError as error:
            assert "damaged" in str(error) and len(str(error).splitlines()) == 1
            outcomes.add("refused")
            continue
        if content.count(0) < 3:  # the check for binary data looks at less of a file under tiny_blocks
            assert rows(path, size=rng.randint(40, 200), **options) == whole
        outcomes.add("read")
    assert outcomes == {"read", "refused"}
