"""The trie gives exactly the ids that `tokenizers` gives."""

import random

import pytest
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

from samesay_methods.derived import CACHE_VARIABLE
from samesay_models.tokens import TokenReader
from samesay_models.unigram import UnigramTokenizer

SPECIAL = ["<s>", "</s>", "<unk>"]
ODD = [*SPECIAL, *"ab哈好!▁ \t\n\0\u3000\u200dｶﾞ㍿ﬁ😀𪚥xy", "e\u0301"]
SPLITS = [
    pre_tokenizers.Metaspace(),
    pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]),
]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))


def unigram(split):
    chance = random.Random(0)
    pieces = {"".join(chance.choices("▁ab哈好!éガ", k=1 + n % 4)) for n in range(400)} | {"xy"}
    vocabulary = [(piece, 0.0) for piece in SPECIAL]
    vocabulary += [(piece, chance.uniform(-15, -3)) for piece in sorted(pieces)]
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=2))
    tokenizer.add_special_tokens(SPECIAL)
    squeeze = normalizers.Replace(Regex(" {2,}"), " ")
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), squeeze])
    tokenizer.pre_tokenizer = split
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> </s>:1 $B:1 </s>:1", [("<s>", 0), ("</s>", 1)]
    )
    return tokenizer


@pytest.mark.parametrize("split", SPLITS)
def test_odd_texts_and_pairs_get_the_ids_that_the_library_gives(split):
    chance = random.Random(1)

    def text(size):  # repeats make paths with equal scores
        return "".join(own * chance.choice([1, 1, 2, 7]) for own in chance.choices(ODD, k=size))

    inputs = [text(n % 10) for n in range(2_000)]
    inputs += [(text(n % 10), text(n % 7)) for n in range(1_000)]
    content = unigram(split).to_str().encode()
    library = Tokenizer.from_buffer(content)
    library.encode_special_tokens = True
    expected = [(e.ids, e.type_ids, e.sequence_ids) for e in library.encode_batch_fast(inputs)]
    for _ in ("made", "cached"):
        assert UnigramTokenizer.from_buffer(content).encode_batch_fast(inputs) == expected


def test_a_tokenizer_with_added_words_still_finds_them(tmp_path):
    tokenizer = unigram(SPLITS[0])
    tokenizer.add_tokens(["refund"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tokens,), _ = TokenReader(tmp_path / "tokenizer.json", 64).read([("a refund",)])
    assert tokenizer.token_to_id("refund") in tokens[0]
