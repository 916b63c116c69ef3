"""Just enough English and Chinese grammar to compare near twins, from word order alone."""

import itertools
import re
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from samesay_methods.chinese_words import dictionary_count
from samesay_methods.glossary import Phrasing
from samesay_methods.segment import spellings, stem
from samesay_methods.word_lists import EMPTY_WORDS, NEGATIONS, STOP_WORDS, chinese_tag, stems

# Not 不错, 无线 or 非常, which only look negative, nor 能不能, which asks.
_HAN_NEGATION = re.compile(
    "[不没未无非别勿]|没有|没法|无法|无需|无须|禁止|不[能可会要用是想再需该得准许让给到了上出][以要]?"
)
_HAN_NEGATOR = re.compile("[不没未无非别勿禁]")
_HAN_NEGATED_WORD = re.compile(
    "[不没未](?![错过仅但管论然断同少久如来成])(.{1,3})|(.)不[了到上开出起掉进]"
)
_BEFORE_NOUNS = stems(
    "a an the my your his her our their its this that these those any some of for in on at with "
    "without from by about into is are was were does between than and or what which"
)
_INFLECTED = re.compile(r"[a-z]{3,}(?:[^e]ed|ly|est)|[a-z]{3,}ing")
_BEFORE_INFINITIVES = stems(
    "how what where when want need like able unable way possible try have going best good safe"
)
_RELATIONS = stems(
    "after again against all along among around because before below between both during each "
    "even ever every except few here more most much new now off once only other out over own same "
    "since such through too under until up upon via while within yet"
)
_TOWARDS = stems(
    "to into than 到 至 转 换 兑 比 成 给 去 飞 转换 兑换 换成 转成 转到 转为 改成 改为 变成 转账"
)
PREPOSITIONS = stems(
    "for in on at with without from by during while after before if when except abroad under over"
)
_MOST_ALIGNED = 200  # words
_ARTICLES = stems("a an the")
# What stands between two things that can change places and mean the same.
_SYMMETRIC = stems(
    "and or vs versus with from is are was be of "
    "又 且 和 与 跟 及 或 或者 还是 同 是 的 怎么 如何 怎样 可以 能"
)
_DUTY, _PERMISSION = stems("must 必须"), stems("may can 可以 能")
_ASKING = stems("how why when where who")
_PERSONS = {"my": 1, "our": 1, "your": 2, "his": 3, "her": 3, "their": 3}
_PERSONS |= {"我": 1, "我们": 1, "你": 2, "您": 2, "你们": 2, "他": 3, "她": 3}
_QUESTION_WORDS = {
    "a reason": "why 为什么 为何 为啥 原因",
    "a place": "where 哪里 哪儿",
    "a time": "when 时候 何时 多久",
    "a person": "who 谁",
    "an amount": "much many 多少",
}
_QUESTION_KINDS = {word: kind for kind, listed in _QUESTION_WORDS.items() for word in stems(listed)}


def asked_for(words: Sequence[str]) -> set[str]:
    """Whether a question wants a reason, a place, a time, a person or an amount."""
    return {_QUESTION_KINDS[word] for word in words if word in _QUESTION_KINDS}


def is_asking(word: str) -> bool:
    """As 几点 and 哪天, which ask for something and name nothing."""
    return word[0] in "几哪"


def grammar_contrast(word: str, other: str, words: Sequence[str]) -> str:
    """What changes, if anything, when the only change to some words is of one for another."""
    both, place = {word, other}, words.index(word)
    if both == {"to", "from"}:
        return "direction"
    if len({_PERSONS.get(own) for own in both} - {None}) == 2:
        return "person"
    is_measure = (
        words[place - 1] == "how" and both.isdisjoint(STOP_WORDS) and both != {"much", "mani"}
    )
    is_duty = not both.isdisjoint(_DUTY) and not both.isdisjoint(_PERMISSION)
    return "question" if is_measure or is_duty or both <= _ASKING else ""


def keep_their_order(words: Sequence[str], others: Sequence[str]) -> bool:
    """Whether the words that two texts share come once each, and in one order."""
    shared = set(words).intersection(others) | {"i", "me"}
    ours, theirs = ([word for word in own if word in shared] for own in (words, others))
    return ours == theirs and len({*ours}) == len(ours) and "me" not in ours


def are_swapped(words: Sequence[str], others: Sequence[str]) -> tuple[str, str] | None:
    """Two words that stand on opposite sides of the same few words in the two texts."""
    ours, theirs = (
        ["i" if w == "me" else w for w in own if w not in _ARTICLES] for own in (words, others)
    )
    for size in (1, 2, 3) if ours != theirs else ():
        places = {tuple(theirs[at : at + size]): at for at in range(1, len(theirs) - size)}
        for at in range(1, len(ours) - size):
            pivot = tuple(ours[at : at + size])
            if (there := places.get(pivot)) and not _SYMMETRIC.issuperset(pivot[-1:]):
                sides = [
                    (own[max(start - 3, 0) : start][::-1], own[start + size : start + size + 3])
                    for own, start in ((ours, at), (theirs, there))
                ]
                if all(_cross(*one, *two) for one, two in (sides, sides[::-1])):
                    return ours[at - 1], ours[at + size]
    return None


def are_exchanged(words: Sequence[str], others: Sequence[str]) -> tuple[str, str] | None:
    """Two words, however far apart, each of which stands where the other text has the other."""
    if max(len(words), len(others)) > _MOST_ALIGNED:
        return None
    changes = [
        (
            change.src_start,
            change.src_end,
            words[change.src_start : change.src_end],
            others[change.dest_start : change.dest_end],
        )
        for change in Levenshtein.opcodes(words, others)
        if change.tag == "replace"
    ]
    for (_, stop, a, a_there), (start, _, b, b_there) in itertools.combinations(changes, 2):
        first = [w for w in a if w in b_there and w not in a_there and w not in EMPTY_WORDS]
        second = [w for w in b if w in a_there and w not in b_there and w not in EMPTY_WORDS]
        between = words[stop:start]
        if (
            first
            and second
            and between
            and not (len(between) <= 4 and _SYMMETRIC.intersection(between))
        ):
            return first[0], second[0]
    return None


def _cross(
    before: list[str], after: list[str], before_there: list[str], after_there: list[str]
) -> bool:
    a, b = before[0], after[0]
    is_moved = (
        a in after_there and b in before_there and a != before_there[0] and b != after_there[0]
    )
    return (
        is_moved
        and a != b
        and all(w in ("i", "you") or w in _PERSONS or w not in EMPTY_WORDS for w in (a, b))
    )


def is_negation(word: str) -> bool:
    return word in NEGATIONS if word.isascii() else _HAN_NEGATION.fullmatch(word) is not None


def negated_words(words: Sequence[str]) -> frozenset[str]:
    """What each negation bears on: the next word that means something."""
    negated = set()
    if NEGATIONS.isdisjoint(words) and not _HAN_NEGATOR.search("".join(words)):
        return frozenset()
    for place, word in enumerate(words):
        inside = _HAN_NEGATED_WORD.fullmatch(word)
        if not (inside or is_negation(word)) or _only_asks(words, place):
            continue
        if inside and not is_negation(word):
            negated.add(inside[1] or inside[2])
        elif target := next((w for w in words[place + 1 :] if w not in STOP_WORDS), None):
            negated.add(target)
        elif place and word in ("不了", "不到", "不上"):  # these follow their verb
            negated.add(words[place - 1])
    return frozenset(negated)


def _only_asks(words: Sequence[str], place: int) -> bool:
    """As in "or not", and in 支持不支持."""
    before = words[place - 1] if place else ""
    echo = "".join(words[place : place + 2])[1:2]
    return before in ("or", "还是") or (not before.isascii() and echo in (before[0], before[-1]))


def subjects(phrasing: Phrasing) -> tuple[str, ...]:
    """The words that name things. Paraphrases change verbs freely, and these seldom."""
    words, found = phrasing.words, []
    inflected = {stem(word) for word in spellings(phrasing.text) if _INFLECTED.fullmatch(word)}
    for place, word in enumerate(words):
        if word in EMPTY_WORDS or word in _RELATIONS or word.isdigit() or is_negation(word):
            continue
        if not word.isascii():
            is_miscut = not dictionary_count(word) and not STOP_WORDS.isdisjoint(word)
            is_noun = chinese_tag(word)[:1] in "nj" and not is_miscut
        elif not word.isalpha() or not all(map(str.isascii, words[max(place - 1, 0) : place + 2])):
            is_noun = True  # c++, or Latin letters among Chinese
        else:
            is_noun = word not in inflected and _follows_as_noun(words[max(place - 2, 0) : place])
        if is_noun:
            found.append(word)
    return tuple(found)


def _follows_as_noun(before: Sequence[str]) -> bool:
    if not before:
        return False
    if before[-1] == "to":
        return before[0] not in _BEFORE_INFINITIVES and len(before) == 2
    return before[-1] in _BEFORE_NOUNS or not (before[-1] in STOP_WORDS or is_negation(before[-1]))


def routes(words: Sequence[str]) -> frozenset[tuple[str, str]]:
    """Each (from, to) of phrases such as "dollars to euros" and 北京到上海."""
    found: set[tuple[str, str]] = set()
    for place, word in enumerate(words):
        if word in _TOWARDS or word == "from":
            before, after = (
                [w for w in side if w not in EMPTY_WORDS and w not in _TOWARDS][:2]
                for side in (words[max(place - 5, 0) : place][::-1], words[place + 1 : place + 6])
            )
            pairs = [(a, b) for a in before for b in after if a != b]
            found.update((b, a) if word == "from" else (a, b) for a, b in pairs)
    return frozenset(found)
