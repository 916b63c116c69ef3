"""Made-up questions whose subject decides what they mean, for tiny models to learn."""

import itertools
import random

SUBJECTS = ["".join(p) for p in itertools.product("bdfgk", "aeiou", ("x", "z"))][:40]
OPENINGS = ["how to fix", "i lost my", "where is the", "tell me about", "help with", "need a new"]


def question(subject, number):
    return f"{OPENINGS[number % len(OPENINGS)]} {subject}"


def write_pairs(file, count, seed=0):
    """Two questions say the same if they have one subject."""
    chance, lines = random.Random(seed), []
    for number in range(count):
        a, b = chance.sample(SUBJECTS, 2)
        first, second = chance.sample(range(len(OPENINGS)), 2)
        same = number % 2
        lines.append(f"{question(a, first)}\t{question(a if same else b, second)}\t{same}\n")
    file.write_text("".join(lines))
    return file
