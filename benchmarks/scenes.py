"""The collections that the shipped weights are fitted and measured on, drawn from tasks."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from samesay import LabelledQuery
from samesay_cli import tasks as task_folders
from samesay_files.text import read_text
from samesay_methods.normalise import has_han, normalise
from samesay_methods.segment import words
from samesay_methods.word_lists import EMPTY_WORDS

DATA = Path(__file__).with_name("data")
SMALL_TALK = (DATA / "small_talk.txt").read_text("utf-8").splitlines()
REMOVED_SHARE = 0.3
# How many collections of each size are drawn from a task.
DRAWS = {1: 40, 2: 24, 3: 16, 5: 10, 10: 8, 20: 4, 50: 3, 100: 2, 300: 1, 1_000: 1}
HAS_SMALL_TALK = "clinc150"
GENERAL_TASKS = {"en": ("qqp", "stackfaq"), "multilingual": ("lcqmc", "agri")}


@dataclass(frozen=True)
class Task(task_folders.Task):
    kinds: list  # how each query is typed, where its file says


def _task(folder):
    task, lines = (
        task_folders.Task.read(folder),
        read_text(task_folders.task_files(folder)[1]).split("\n"),
    )
    kinds = [orjson.loads(line).get("kind") for line in lines if line.startswith("{")]
    return Task(task.name, task.entries, task.queries, kinds if all(kinds) else [])


def read_tasks(folder):
    return [_task(own) for own in sorted(folder.iterdir())]


@dataclass(frozen=True)
class Scene:
    task: str
    kind: str
    language: str
    entries: list
    queries: list
    filtered_out: tuple = ()  # entries that are stored too, and that no query may find

    @classmethod
    def of(cls, task):
        return cls(task.name, "whole", task.language, task.entries, task.queries)

    def keeping(self, kind, entries, queries=None):
        ids = {entry.id for entry in entries}
        queries = [
            replace(own, relevant=[i for i in own.relevant if i in ids])
            for own in (self.queries if queries is None else queries)
        ]
        return replace(self, kind=kind, entries=entries, queries=queries)

    @property
    def has_variants(self):
        return any(entry.variants for entry in self.entries)

    def with_wordings(self, kind, counts, chance=random):
        """Each entry keeps one of these numbers of wordings."""
        entries = [
            replace(e, variants=e.variants[: chance.choice(counts) - 1]) for e in self.entries
        ]
        return self.keeping(kind, entries)

    def removals(self, seed, kind="removed"):
        """With 30% of the entries gone and all queries kept.

        A small task has several draws, since its precision depends much on which entries go.
        """
        chance, size = random.Random(seed), round(len(self.entries) * (1 - REMOVED_SHARE))
        draws = 8 if len(self.entries) < 1_000 else 1
        return [self.keeping(kind, chance.sample(self.entries, size)) for _ in range(draws)]

    def sampled(self, count, chance):
        return replace(self, queries=chance.sample(self.queries, min(len(self.queries), count)))

    def small(self, size, chance):
        """Some entries with their queries, and half as many queries that are meant for others."""
        asked = sorted({entry_id for query in self.queries for entry_id in query.relevant})
        ids = set(chance.sample(asked, size))
        own = [query for query in self.queries if ids.intersection(query.relevant)]
        own = chance.sample(own, min(len(own), 3 * size, 120))
        queries = own + chance.sample(self.queries, len(own) // 2 + 1)
        return self.keeping("small", [e for e in self.entries if e.id in ids], queries)

    def among(self, whole):
        """As a filter leaves it, of a larger collection."""
        ids = {entry.id for entry in self.entries}
        others = tuple(entry for entry in whole.entries[:200] if entry.id not in ids)
        return replace(self, filtered_out=others)

    def padded(self, tasks, count, chance):
        others = [
            replace(entry, id=f"{task.name} {entry.id}")
            for task in tasks
            if task.language == self.language and not task.kinds
            for entry in task.entries[:1_000]
            if entry.answer
        ]
        return replace(self, entries=self.entries + chance.sample(others, min(count, len(others))))

    def asked(self, kind, texts):
        """Texts that no entry answers."""
        return replace(self, kind=kind, queries=[LabelledQuery(text, []) for text in texts])

    def keywords(self, chance):
        """Each query is a word that only one entry has."""
        entries = [replace(entry, variants=[]) for entry in chance.sample(self.entries, 20)]
        texts = [normalise(entry.text) for entry in entries]
        queries = [
            LabelledQuery(word, [entry.id])
            for entry, text in zip(entries, texts, strict=True)
            for word in words(text)
            if len(word) > 1 and word not in EMPTY_WORDS and sum(word in t for t in texts) == 1
        ]
        return self.keeping("keywords", entries, queries)


def strangers(whole, tasks, is_for_fitting):
    """Questions of other tasks in the same language, and small talk that the task lacks.

    Half of each are for fitting, and the other half for reports.
    """
    names = set(GENERAL_TASKS[whole.language]) - {whole.task}
    unrelated = [query.text for task in tasks if task.name in names for query in task.queries[:600]]
    talk = [text for text in SMALL_TALK if has_han(text) == (whole.language != "en")]
    talk = [] if whole.task == HAS_SMALL_TALK else talk
    return unrelated[is_for_fitting::2], talk[is_for_fitting::2]


def fitting_scenes(task, tasks, seed):
    """At many sizes and numbers of wordings, stored alone or left by a filter."""
    chance, whole = random.Random(seed), Scene.of(task)
    scenes = [whole.sampled(600, chance), whole.keywords(chance)]
    forms = {"": whole}
    if whole.has_variants:
        forms["one wording, "] = whole.with_wordings("one wording", [1])
        forms["few wordings, "] = whole.with_wordings("few wordings", [1, 1, 2, 3, 5], chance)
        scenes.append(forms["one wording, "])
    for name, form in forms.items():
        removals = form.removals(seed, f"{name}removed")
        scenes += [own.sampled(1_200 // len(removals), chance) for own in removals]
    if task.kinds:  # a help desk is small, so it is also set among the entries of other subjects
        for count in (100, 700):
            padded = whole.padded(tasks, count, chance)
            scenes += [padded, *padded.removals(seed)[:2]]
    unrelated, talk = strangers(whole, tasks, is_for_fitting=True)
    for size, draws in DRAWS.items():
        for draw in range(draws if size < len(task.entries) else 0):
            form = chance.choice([*forms.values(), forms.get("one wording, ", whole)])
            small = form.small(size, chance)
            small = small.among(form) if draw % 4 == 1 else small
            count = 2 + min(size, 20) // 2
            scenes += [small, small.asked("unrelated", chance.sample(unrelated, count))]
            scenes += [small.asked("small talk", chance.sample(talk, count))] if talk else []
    return scenes
