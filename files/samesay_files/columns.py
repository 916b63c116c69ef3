"""The usual names of columns, and the usual ways of writing their cells."""

import functools
import json
import re
import string
import unicodedata
from collections.abc import Sequence
from typing import Any

# The likeliest name comes first. They are compared with no case, spaces or punctuation.
_LISTED = {
    "id": "id faqid questionid entryid qid key intent 编号 編號 问题编号 問題編號 意图 意圖",
    "text": "text question questions query queries q prompt faq questiontext standardquestion "
    "utterance sentence title 问题 問題 标准问 標準問 标准问题 標準問題 问 問 提问 "
    "提問 问句 问题描述 常见问题 常見問題 文本 标题 標題",
    "variants": "variants variant similarquestions similarquestion similar alternatives "
    "alternativequestions alternatequestions paraphrases paraphrase utterances 相似问 相似問 "
    "相似问题 相似問題 相似问法 相似問法 扩展问 擴展問 扩展问题 同义问 其他问法",
    "answer": "answer answers a response completion reply answertext solution 答案 回答 回复 回覆 "
    "答 答复 答覆 解答 标准答案 標準答案",
    "metadata": "metadata",
    "relevant": "relevant right expected entry label intent relevantids id 正确 正確 标签 標籤 "
    "编号 編號",
    "wrong": "wrong 错误 錯誤",
    "none": "none",
    "text_a": "texta text1 question1 sentence1 q1 a 问题1 問題1 句子1 文本1",
    "text_b": "textb text2 question2 sentence2 q2 b 问题2 問題2 句子2 文本2",
    "label": "label isduplicate duplicate score same 标签 標籤",
}
_NAMES = {field: listed.split() for field, listed in _LISTED.items()}
FIELDS = frozenset(_NAMES)
_STEMS = {name.rstrip(string.digits) for names in _NAMES.values() for name in names}
HIT_COLUMNS = "id", "score", "text", "answer", "reasons"
_NOISE = re.compile(r"\([^()]*\)|[\W_]")


@functools.lru_cache(1024)
def folded(name: str) -> str:
    return _NOISE.sub("", unicodedata.normalize("NFKC", name).lower())


def likeliness(name: str, field: str) -> int | None:
    """0 for the field's likeliest name, and None if it is not one of its names."""
    key = _key(name).rstrip(string.digits) if field == "variants" else _key(name)
    return _NAMES[field].index(key) if key in _NAMES[field] else None


def fields_named(name: str) -> frozenset[str]:
    """Every row is tested for being a header, so most cells must leave at the first test."""
    if _key(name).rstrip(string.digits) not in _STEMS:
        return frozenset()
    return frozenset(field for field in FIELDS if likeliness(name, field) is not None)


def _key(name: str) -> str:
    return folded(name) if len(name) < 60 and not name.endswith(("?", "？")) else ""


def as_written_by_match(names: Sequence[str]) -> dict[str, str] | None:
    """If these are the columns of `match --out`, the query's own, with the names that they had.

    The others describe a hit. Taken for a query and its label, they would always be right.
    """
    if "query" not in names or not ("decision" in names or {"text", "id", "score"} <= {*names}):
        return None
    own = {name: name.removeprefix("query ") for name in names if name not in HIT_COLUMNS}
    return own | {"query": "text"}


def as_text(value: Any) -> Any:
    """JSON often gives ids, and answers such as 42, as numbers. YAML also gives `true`."""
    return json.dumps(value) if type(value) in (int, float, bool) else value


def as_list(value: Any) -> list[Any]:
    """A cell holds a JSON list, or items with "|", "##" or a line break between."""
    if isinstance(listed := as_json(value), list):
        return [as_text(item) for item in listed if item not in (None, "")]
    if isinstance(value, str):
        return [part.strip() for part in re.split(r"[|\n]|##", value) if part.strip()]
    return [] if value is None else [as_text(value)]


def as_json(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) and value[:1] in "[{" else value
    except ValueError, RecursionError:
        return value
