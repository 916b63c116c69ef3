import gzip
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samesay
import samesay_server
from samesay_methods import ssf
from samesay_search.cache import NO_CACHE
from samesay_search.similarity.ssf import ssf_scores
from samesay_search.similarity.word2vec import read_word2vec
from samesay_search.similarity.word_table import WordTable, write_table
from samesay_search.similarity.word_vectors import WordVectors
from samesay_server.scorer import STRATEGIES
from samesay_training.word_vectors import write_word2vec
from support.servers import run_command

# Few dimensions, so that many words are similar. The first three sit at the threshold and just
# under it, as seen from "a".
EDGE = {"a": [4000, 0, 0, 0], "b": [2000, 2000, 2000, 2000], "c": [1999, 2001, 2000, 2000]}
VECTORS = EDGE | {w: np.random.default_rng(ord(w)).normal(size=4) for w in "defghijkuvwx"}
VECTORS |= {"y": EDGE["b"], "z": EDGE["a"]}
IN_TABLE = "abcdefghijk"
BAGS = st.dictionaries(st.sampled_from([*VECTORS, "42"]), st.floats(0.1, 10), max_size=8)


class ListedEncoder:
    """Gives the words outside the table their vectors from the list above."""

    def embed(self, words, _):
        return SimpleNamespace(values=np.array([VECTORS[word] for word in words], np.float32))


@pytest.fixture(scope="module")
def by_strategy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    vectors = np.array([VECTORS[word] for word in IN_TABLE], np.float32)
    write_table(folder, IN_TABLE, vectors, np.zeros((2, 4), np.float32), 2)
    words = WordVectors(WordTable(folder), "test", ListedEncoder())
    return lambda *group: [ssf_scores([group], words, s, NO_CACHE)[0] for s in STRATEGIES]


@given(a=BAGS, seconds=st.lists(BAGS, min_size=1, max_size=3))
def test_the_three_strategies_agree_exactly_and_company_changes_nothing(by_strategy, a, seconds):
    indexed, naive, temporary = by_strategy(a, seconds)
    assert indexed == naive == temporary
    assert by_strategy(a, seconds[:1])[0] == indexed[:1]


@pytest.mark.parametrize(
    ("a", "b", "matches"),
    [
        ("a", "b", True),
        ("a", "c", False),
        ("z", "b", True),
        ("z", "c", False),
        ("a", "y", True),
        ("z", "y", True),
    ],
)
def test_the_threshold_falls_the_same_way_in_and_out_of_the_vocabulary(by_strategy, a, b, matches):
    expected = [(1.0, [(a, b, 0.5)])] if matches else [(0.0, [])]
    assert by_strategy({a: 1}, [{b: 1}]) == [expected] * 3


def test_neighbour_lists_are_complete_across_blocks(tmp_path):
    words = [f"w{number}" for number in range(700)]
    vectors = np.random.default_rng(0).normal(size=(700, 80)).astype(np.float32) + 0.9
    write_table(tmp_path, words, vectors, vectors[:2], 2)
    table, grid = WordTable(tmp_path), ssf.on_grid(vectors).astype(np.int64)
    for word, dots in zip(words, grid @ grid.T, strict=True):
        expected = [(n, dots[n]) for n in np.flatnonzero(dots >= ssf.THRESHOLD)]
        assert table.neighbours(word).tolist() == expected


ROWS = np.arange(9, dtype="<f4").reshape(3, 3) + 0.5
TEXT = "Cat 0.5 1.5 2.5\n貓 3.5 4.5 5.5\ncat 6.5 7.5 8.5\n".encode()
BINARY = b"Cat %s\xe8\xb2\x93 %scat %s" % tuple(row.tobytes() for row in ROWS)
FILES = {
    "v.txt": b"3 3\n" + TEXT,
    "v.bin": b"3 3\n" + BINARY,  # with no newline after a vector, as gensim writes it
    "v.vec.gz": gzip.compress(b"3 3\n" + TEXT),
    "v.bin.gz": gzip.compress(b"3 3\n" + BINARY),
    "headless.txt": TEXT,
}


@pytest.mark.parametrize("name", FILES)
def test_each_form_of_word2vec_file_is_read(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    words, vectors = read_word2vec(tmp_path / name)
    assert words == ["cat", "猫"]
    assert np.array_equal(vectors, ROWS[:2])


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.vec.gz", "v.bin.gz"])
def test_written_vectors_are_read_back_exactly(tmp_path, name):
    written = np.random.default_rng(0).normal(size=(2, 50)).astype(np.float32)
    write_word2vec(tmp_path / name, ["cat", "猫"], written)
    words, vectors = read_word2vec(tmp_path / name)
    assert words == ["cat", "猫"]
    assert np.array_equal(vectors, written)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("v.txt", b"2 2\na 1 2\nb 1 2 3\n", "line 3: 3 values, where the other words have 2"),
        ("v.txt", b"a 1 2\n\nb 1\n", "line 3: 1 values"),
        (
            "v.txt",
            b"3 2\na 1 2\nb 1 2\n",
            "line 4: the header promises 3 words, and the file has 2",
        ),
        ("v.txt", b"a 1 2\nb 1 x\n", "line 2: a value is not a number"),
        ("v.txt", b"a 1 nan\n", "line 1: a value is not finite"),
        ("v.txt", b"", "line 1: this is not the start"),
        ("v.bin", b"2 2\na " + bytes(8) + b"\nb " + bytes(5), "line 3: the file is cut short"),
        ("v.txt.gz", gzip.compress(b"a 1 2\n")[:-9], "line"),
    ],
    ids=range(8),
)
def test_a_bad_vector_file_is_refused_with_its_line(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(samesay.FailedPreconditionError, match=cause):
        read_word2vec(tmp_path / name)


def test_trained_vectors_are_served_and_have_learned(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    topics = [
        ("blick florp", "purrs naps hunts mice milk"),
        ("wug dax", "engine wheels road fuel brakes"),
    ]
    lines = [
        " ".join([random.choice(names.split()), *random.choice(context.split(), 4)])
        for names, context in topics * 3000
    ]
    (tmp_path / "corpus.txt").write_text("\n".join(lines))
    run_command("train", "word-vectors", tmp_path / "corpus.txt", "--out", tmp_path / "v.bin")
    monkeypatch.setenv("SAMESAY_MODEL_CACHE", str(tmp_path / "cache"))
    with samesay_server.open(tmp_path / "data", models={"ssf": tmp_path / "v.bin"}) as client:
        pairs = [("blick", "florp"), ("blick", "wug"), ("unheard", "unheard"), ("car", "auto")]
        assert client.similarity(pairs, "ssf") == pytest.approx([1, 0, 1, 0])
        assert ("ssf", "words") in [(model.name, model.kind) for model in client.list_models()]


def test_a_corpus_that_is_too_small_is_refused(tmp_path):
    (tmp_path / "corpus.txt").write_text("too few words")
    done = run_command("train", "word-vectors", "corpus.txt", cwd=tmp_path, status=2)
    assert "two or more words" in done.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["corpus.txt"]
