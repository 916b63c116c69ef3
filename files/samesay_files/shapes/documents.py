"""Finds the rows in JSON or YAML: a list, a wrapped list, categories, or questions as keys."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from samesay import InvalidArgumentError
from samesay.checks import quote
from samesay_files.columns import folded
from samesay_files.shapes import records
from samesay_files.shapes.chatbots import chat_rows, chatbot_rows
from samesay_files.shapes.rows import Row, Rows, asks, category_of, may_ask

_ERROR_KEYS = frozenset(
    {"error", "error_description", "message", "msg", "detail", "code", "status"}
)
# Names of a question that a category, a link or a button may have too.
_VAGUE = frozenset({"title", "text", "faq", "标题", "標題", "文本"})
_TITLES = "category title name section topic group label text 分类 分類 类别 類別 标题 標題 名称"
_CATEGORIES = frozenset({"category", "section", "topic", "分类", "分類", "类别", "類別"})
_CONTENTS = "content", "body", "内容", "內容"
_HOLDER = re.compile(
    r"items|questions|faqs?|qas?|entries|children|list|articles|[问問][题題](列表)?"
)

FieldsNamed = Callable[[str], set[str]]


def document_rows(
    file: Path,
    values: list[tuple[str, Any]],
    fields_named: FieldsNamed,
    is_yaml: bool,
    is_text_given: bool,
) -> Rows:
    """`values` are the file's lines or documents, each with its place."""
    finder = _Finder(file, fields_named, is_yaml, is_text_given)
    whole = values[0][1] if len(values) == 1 else None
    if found := chat_rows(finder.numbered(whole, []) if isinstance(whole, list) else values):
        return found
    if isinstance(whole, dict):
        if found := chatbot_rows(file, whole):
            return found
        finder.read_whole(values[0][0], whole)
    elif isinstance(whole, list):
        finder.read_list(whole)
    else:
        finder.read_items(values, [])
    finder.found.note_skipped("parts with no questions", list(finder.unread))
    return finder.found


class _Finder:
    def __init__(
        self, file: Path, fields_named: FieldsNamed, is_yaml: bool, is_text_given: bool
    ) -> None:
        self._file, self._fields_named = file, fields_named
        self._is_yaml = is_yaml  # most of which is settings, so its texts must look like questions
        self._is_text_given = is_text_given
        self._role = functools.cache(self._role_of)
        self.unread: dict[str, None] = {}
        self.found = Rows()

    def read_whole(self, place: str, whole: dict[str, Any]) -> None:
        if self._is_group(whole):
            self._read_group(whole, [])
        elif lists := self._side_by_side(whole):
            rows = [dict(zip(lists, own, strict=True)) for own in zip(*lists.values(), strict=True)]
            self.read_list(rows)
        elif any(
            isinstance(value, str)
            and (self._fields_named(key) or self._role(key) in ("question", "answer"))
            for key, value in whole.items()
        ):
            self.read_items([(place, whole)], [])
        elif self._maps_questions(whole):
            self._read_questions(whole, [])
        else:
            self._read_plain_object(place, whole)

    def read_list(self, items: list[Any], key: str = "") -> None:
        texts = [item for item in items if isinstance(item, str)]
        if self._is_yaml and texts and not self._role(key) and not _mostly(map(may_ask, texts)):
            raise self._unknown()
        self.read_items(self.numbered(items, []), [])

    def read_items(self, items: list[tuple[str, Any]], titles: list[str]) -> None:
        groups = [isinstance(item, dict) and self._is_group(item) for _, item in items]
        has_groups = any(groups)
        self._check_not_paired(items)
        for (place, item), is_group in zip(items, groups, strict=True):
            if is_group:
                self._read_group(item, titles + _title(item))
            elif isinstance(item, str):
                self._add(place, {"text": item}, titles)
            elif not isinstance(item, dict):
                raise InvalidArgumentError(f"{place}: each item must be an object or a string")
            elif self._is_question(item):
                self._add(place, item, titles)
            elif self._maps_questions(item):
                self._read_questions(item, titles)
            elif not has_groups:
                self._check_no_category(place, item)
                self._add(place, item, titles)
            elif not any(value in ([], {}) for value in item.values()):  # an empty category
                raise InvalidArgumentError(f"{place} is among categories, but holds no questions")

    def _check_not_paired(self, items: list[tuple[str, Any]]) -> None:
        """Categories with a list of questions and one of answers look like entries with several."""
        paired = (
            isinstance(item, dict)
            and not _CATEGORIES.isdisjoint(map(folded, item))
            and self._roles(item).isdisjoint(("id", "intent"))
            and any(len(own) > 1 for own in self._side_by_side(item).values())
            for _, item in items
        )
        if items and all(paired):
            raise InvalidArgumentError(
                f"{items[0][0]} may pair each question with an answer, or be one entry; make an "
                'object of each pair, or else give each entry an "id"'
            )

    def _check_no_category(self, place: str, item: dict[str, Any]) -> None:
        """Whose title would pass for a question, since its items have names that we don't know."""
        for key, value in item.items():
            if isinstance(value, list) and value and not (self._is_text_given or "text" in item):
                texts = (text for own in value if isinstance(own, dict) for text in own.values())
                if _HOLDER.fullmatch(folded(key)) or any(asks(str(text)) for text in texts):
                    raise InvalidArgumentError(
                        f"{place} seems to be a category, with its questions under {quote(key)}; "
                        "give their keys as --column text=NAME and --column answer=NAME"
                    )

    def _read_plain_object(self, place: str, whole: dict[str, Any]) -> None:
        """Its keys are none that we know, so it is read only if there is one way to."""
        lists = {key: value for key, value in whole.items() if isinstance(value, list) and value}
        tables = {key: value for key, value in lists.items() if isinstance(value[0], dict)} or lists
        if len(tables) > 1:
            listed = ", ".join(map(quote, list(tables)[:5]))
            raise InvalidArgumentError(
                f"{self._file} has several lists ({listed}); keep one in a file, or make each "
                'item an object with a "question"'
            )
        if tables:
            [(key, items)] = tables.items()
            self.read_list(items, key)
        elif whole and _ERROR_KEYS.issuperset(map(str.lower, whole)):
            body = quote(json.dumps(whole, ensure_ascii=False))
            raise InvalidArgumentError(
                f"{self._file} holds an error message, {body}; download it again"
            )
        elif not all(isinstance(value, str) for value in whole.values()):
            self._add(place, whole, [])
        elif self._is_yaml and not _mostly(" " in key or not key.isascii() for key in whole):
            raise self._unknown()
        else:
            self._read_questions(whole, [])

    def _read_group(self, group: dict[str, Any], titles: list[str]) -> None:
        parts = {key: value for key, value in group.items() if self._is_part(group, key)}
        for key, value in group.items():
            if key not in parts and isinstance(value, list | dict) and value:
                self.unread[key] = None
        for key, part in parts.items():
            # A lone key, such as "items", only wraps.
            own = (
                [*titles, key] if len(parts) > 1 and not _HOLDER.fullmatch(folded(key)) else titles
            )
            if isinstance(part, list):
                self.read_items(self.numbered(part, own), own)
            elif self._is_group(part):
                self._read_group(
                    part, titles + _title(part) if titles != own and _title(part) else own
                )
            elif self._is_question(part):
                has_id = any(self._role(name) in ("id", "intent") for name in part)
                self._add(
                    f"{self._file}, {quote(key)}", part if has_id else part | {"id": key}, titles
                )
            else:
                self._read_questions(part, own)

    def _read_questions(self, answers: dict[str, Any], titles: list[str]) -> None:
        for question, answer in answers.items():
            values = answer if isinstance(answer, dict) else {"answer": answer}
            self._add(f"{self._file}, {quote(question)}", {"text": question} | values, titles)

    def _add(self, place: str, values: dict[str, Any], titles: list[str]) -> None:
        if titles:
            values = category_of(titles) | values
            self.found.known_as |= {key: "answer" for key in _CONTENTS if key in values}
        self.found.rows.append(Row(place, values))

    def _is_group(self, value: dict[str, Any]) -> bool:
        """Whether it only holds questions. A question may hold others too, as its metadata."""
        if not any(isinstance(own, list | dict) for own in value.values()):
            return False
        roles = self._roles(value)
        if "answer" in roles and roles & {"question", "vague"}:
            return False
        is_asked = any(
            isinstance(own, str)
            and own
            and (self._role(key) == "question" or (key == "text" and asks(own)))
            for key, own in value.items()
        )
        return not is_asked and any(self._is_part(value, key) for key in value)

    def _is_part(self, group: dict[str, Any], key: str) -> bool:
        """Whether the value under this key holds questions."""
        value = group[key]
        if isinstance(value, dict):
            return self._holds_questions(value)
        if not isinstance(value, list):
            return False
        if value and all(isinstance(own, str) for own in value):
            # Wordings of one question would come with its id or its answer.
            is_named = bool(_HOLDER.fullmatch(folded(key)) and _title(group))
            return is_named and self._roles(group).isdisjoint(("id", "intent", "answer"))
        return any(isinstance(own, dict) and self._holds_questions(own) for own in value)

    def _holds_questions(self, value: dict[str, Any]) -> bool:
        return self._is_question(value) or self._maps_questions(value) or self._is_group(value)

    def _is_question(self, value: dict[str, Any]) -> bool:
        roles = self._roles(value)
        if "question" in roles or "vague" not in roles:
            return "question" in roles
        title = value.get("title") or value.get("标题")
        return bool(roles & {"answer", "intent"}) or (isinstance(title, str) and may_ask(title))

    def _side_by_side(self, value: dict[str, Any]) -> dict[str, list[Any]]:
        """Its lists, if they are of questions and of answers, and are all as long."""
        lists = {key: own for key, own in value.items() if isinstance(own, list)}
        are_even = len(set(map(len, lists.values()))) == 1
        return lists if are_even and self._roles(lists) >= {"question", "answer"} else {}

    def _maps_questions(self, value: dict[str, Any]) -> bool:
        return _mostly(map(asks, value))

    def _roles(self, value: dict[str, Any]) -> set[str]:
        """Of the keys that hold something other than more objects."""
        return {
            role
            for key, own in value.items()
            if (role := self._role(key)) and (role == "answer" or not _has_objects(own))
        }

    def _role_of(self, key: str) -> str:
        name, fields = folded(key), self._fields_named(key)
        if "text" in fields:
            return "vague" if name in _VAGUE else "question"
        if name in ("intent", "tag"):
            return "intent"
        return records.UNUSUAL_NAMES.get(name) or min(fields, default="")

    def numbered(self, items: list[Any], titles: Sequence[str]) -> list[tuple[str, Any]]:
        under = f" of {quote(titles[-1])}" if titles else ""
        return [(f"{self._file}, item {n}{under}", item) for n, item in enumerate(items, 1)]

    def _unknown(self) -> InvalidArgumentError:
        return InvalidArgumentError(
            f"{self._file} holds no questions in a known shape; write a list in which each item "
            'has a "question" and an "answer"'
        )


def _title(group: dict[str, Any]) -> list[str]:
    """In a list, which is empty if it has none."""
    texts = {folded(key): own for key, own in group.items() if isinstance(own, str) and own}
    names = (name + ending for name in _TITLES.split() for ending in ("", "name", "title"))
    return [texts[name] for name in names if name in texts][:1]


def _has_objects(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return not items or isinstance(items[0], dict)


def _mostly(tests: Iterable[bool]) -> bool:
    results = list(tests)
    return 2 * sum(results) >= len(results) > 0
