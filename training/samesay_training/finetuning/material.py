"""Gathers what a collection can teach: texts, the entries that they mean, and near misses."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from samesay import Client, Collection, CollectionInfo, Entry, LabelledQuery
from samesay.checks import quote
from samesay_export.errors import ExportError
from samesay_methods.glossary import Glossary
from samesay_methods.normalise import exact_form, normalise
from samesay_training.finetuning.rewording import Rewording, find_synonyms, idle_words
from samesay_training.workspace import Workspace

log = logging.getLogger(__name__)

_FEWEST_ENTRIES = 5
_FEWEST_TEXTS = 100
_FEWEST_HELD_OUT = 30
_MOST_HELD_OUT = 400
_HELD_OUT_SHARE = 0.12
_MOST_OF_A_KIND = 20_000
_DEPTH = 10
_SHORTEST_TELLING_ANSWER = 20  # questions that share "Yes." need not say the same
_REWORDED_SHARE = 0.3
_FULL_EPOCH = 2_000


class Candidate(NamedTuple):
    entry: int
    text: str


@dataclass(frozen=True)
class TrainingExample:
    text: str
    right: tuple[int, ...]  # the entries that it means
    recalled: list[Candidate] = field(default_factory=list)  # best first, without the text itself
    source: str = ""  # as its author wrote it


@dataclass(frozen=True)
class Material:
    """Texts are as the collection's models will read them. Entries that say the same are one."""

    phrasings: list[list[str]]  # of each entry, without those that are held out
    answers: list[str]
    real: list[TrainingExample]  # variants and labelled queries
    stored: list[TrainingExample]  # each entry's text, to be reworded
    held_out: list[TrainingExample]
    is_held_out_real: bool
    reword: Rewording

    def epoch(self, random: np.random.Generator) -> list[TrainingExample]:
        """Every real example, and reworded entries: few where there are enough real ones."""
        count = max(int(_REWORDED_SHARE * len(self.real)), _FULL_EPOCH - 4 * len(self.real))
        chosen = (self.stored[n] for n in random.permutation(len(self.stored))[:count])
        return [*self.real, *(replace(e, text=self.reword(e.text, random)) for e in chosen)]

    def positive(self, example: TrainingExample, random: np.random.Generator) -> str:
        own = self.phrasings[example.right[random.integers(len(example.right))]]
        others = [text for text in own if text != example.text] or own
        return others[random.integers(len(others))]

    def negatives(
        self, example: TrainingExample, count: int, random: np.random.Generator
    ) -> list[Candidate]:
        """Recalled entries, the higher the likelier, and then any others."""
        wrong = [found for found in example.recalled if found.entry not in example.right]
        order = np.argsort(random.exponential(np.arange(len(wrong)) + 2))
        chosen = [wrong[place] for place in order[:count]]
        for entry in random.integers(len(self.phrasings), size=2 * count).tolist():
            if len(chosen) < count and entry not in example.right:
                chosen.append(Candidate(entry, self.phrasings[entry][0]))
        return chosen


def check_enough(name: str, entries: Sequence[Entry], queries: Sequence[LabelledQuery]) -> None:
    texts = len(queries) + sum(1 + len(entry.variants) for entry in entries)
    distinct = len(set(_groups(entries).values()))
    if distinct < _FEWEST_ENTRIES or texts < _FEWEST_TEXTS:
        raise ExportError(
            f"{name} is too small to learn from: it has {distinct} distinct entries and {texts} "
            f"texts, counting variants and labelled queries, and training needs {_FEWEST_ENTRIES} "
            f"and {_FEWEST_TEXTS}. Keep the stock models, and add variants, or terms and synonyms "
            "with `samesay configure`, or run `samesay tune`"
        )
    ids = {entry.id for entry in entries}
    if unknown := [i for query in queries for i in query.relevant if i not in ids]:
        raise ExportError(f"the queries name {quote(unknown[0])}, which is not an entry's id")


def gather(
    client: Client,
    info: CollectionInfo,
    entries: Sequence[Entry],
    queries: Sequence[LabelledQuery],
    method: str,
    seed: int,
    work: Workspace,
) -> Material:
    """`method` is the recall whose mistakes the model should learn to tell from right answers."""
    glossary, random = Glossary(info.terms, info.synonyms), np.random.default_rng(seed)
    groups = _groups(entries)
    sources: list[dict[str, str]] = [{} for _ in set(groups.values())]
    answers = [""] * len(sources)
    for entry in entries:
        sources[groups[entry.id]] |= {
            glossary.read(t).text: t for t in (entry.text, *entry.variants)
        }
        answers[groups[entry.id]] = normalise(entry.answer)

    asked = {glossary.read(query.text).text: query for query in queries}
    labelled = _sample(
        [
            TrainingExample(
                text, tuple({groups[i]: None for i in query.relevant}), source=query.text
            )
            for text, query in asked.items()
        ],
        random,
    )
    held_out = _share([example for example in labelled if example.right])
    if len(held_out) < _FEWEST_HELD_OUT:
        held_out += _take_variants(sources, random)
    phrasings = [list(own) for own in sources]
    everything = [
        TrainingExample(t, (n,), source=s) for n, own in enumerate(sources) for t, s in own.items()
    ]
    hidden = {example.text for example in held_out}
    real = [example for example in labelled if example.text not in hidden]
    real += _sample([e for e in everything if len(phrasings[e.right[0]]) > 1], random)
    stored = _sample(everything, random)

    log.info("Finding synonyms")
    joined = [" ".join(own) for own in phrasings]
    synonyms = work.kept("synonyms", lambda: find_synonyms(joined, info.synonyms, client))
    reword = Rewording(synonyms, idle_words(joined))
    if not (is_real := len(held_out) >= _FEWEST_HELD_OUT):
        spare = _share(stored)
        held_out += [replace(example, text=reword(example.text, random)) for example in spare]
        stored = stored[len(spare) :]
    if len(real) >= _FULL_EPOCH // 4:
        stored = stored[: len(real)]

    log.info("Finding each text's near misses")
    texts = list(dict.fromkeys(example.text for example in (*real, *stored, *held_out)))
    hits = work.kept("recalled", lambda: _recall(client.collection(info.name), texts, method))

    def recalled(example: TrainingExample) -> TrainingExample:
        found = []
        for entry_id, wording in hits[example.text]:
            if (entry := groups.get(entry_id)) is not None:
                text = glossary.read(wording).text
                if text in hidden or text == example.text:
                    text = next((t for t in phrasings[entry] if t != example.text), text)
                found.append(Candidate(entry, text))
        return replace(example, recalled=found)

    real, stored, held_out = (list(map(recalled, own)) for own in (real, stored, held_out))
    return Material(phrasings, answers, real, stored, held_out, is_real, reword)


def _groups(entries: Sequence[Entry]) -> dict[str, int]:
    """A number for each id. Entries with one answer or one text share it."""
    numbers: dict[tuple[str, str], int] = {}
    groups, count = {}, 0
    for entry in entries:
        keys = [("text", exact_form(normalise(entry.text)))]
        keys += [("answer", entry.answer)] if len(entry.answer) >= _SHORTEST_TELLING_ANSWER else []
        groups[entry.id] = number = next((numbers[key] for key in keys if key in numbers), count)
        numbers |= dict.fromkeys(keys, number)
        count = max(count, number + 1)
    return groups


def _sample(examples: list[TrainingExample], random: np.random.Generator) -> list[TrainingExample]:
    return [examples[n] for n in random.permutation(len(examples))[:_MOST_OF_A_KIND]]


def _share(examples: list[TrainingExample]) -> list[TrainingExample]:
    return examples[: min(round(_HELD_OUT_SHARE * len(examples)), _MOST_HELD_OUT)]


def _take_variants(
    sources: list[dict[str, str]], random: np.random.Generator
) -> list[TrainingExample]:
    """Removes a share of the variants. Each entry keeps its first wording."""
    variants = [
        TrainingExample(text, (entry,), source=source)
        for entry, own in enumerate(sources)
        for text, source in list(own.items())[1:]
    ]
    taken = _share(_sample(variants, random))
    for example in taken:
        del sources[example.right[0]][example.text]
    return taken


def _recall(faq: Collection, texts: list[str], method: str) -> dict[str, list[tuple[str, str]]]:
    results = faq.match_many(texts, _DEPTH, method, skip_cache=True)
    return {
        text: [(hit.id, hit.phrasing) for hit in result.hits]
        for text, result in zip(texts, results, strict=True)
    }
