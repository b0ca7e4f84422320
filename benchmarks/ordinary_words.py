"""Writes the list of words that people use in questions about any database.

    python benchmarks/ordinary_words.py WORKPLACE_FOLDER > src/sqlparley/hints/ordinary_words.txt

A word counts once for each schema whose questions use it, though neither that schema nor the
question's query holds it. Questions that use a house term are left out.
"""

import sys
import textwrap
from collections import Counter
from pathlib import Path

from sqlparley.text import words
from sqlparley.vocabulary import singular

FEWEST = 2
LEVELS = (32, 16, 8, 4, FEWEST)


def main(folder):
    counts = Counter()
    for path in sorted(Path(folder).glob("*.txt")):
        lines = path.read_text(encoding="utf-8").partition("\nTERM ")[0].splitlines()
        said = set()
        for question, _, sql in (line.partition(" => ") for line in lines if " => " in line):
            said |= {*map(singular, words(question))} - {*map(singular, words(sql))}
        counts.update(word for word in said if word.isalpha())
    for level, above in zip(LEVELS, (sys.maxsize, *LEVELS), strict=False):
        chosen = sorted(word for word, count in counts.items() if level <= count < above)
        for line in textwrap.wrap(" ".join(chosen), 96):
            print(level, line)


if __name__ == "__main__":
    main(sys.argv[1])
