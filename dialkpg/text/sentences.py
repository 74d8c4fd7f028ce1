"""Splitting text into sentences. ROUGE-Lsum has a rule of its own, in `metrics/variants.py`."""

from collections.abc import Iterator
from itertools import pairwise

import sentencex

_WINDOW = 4000  # characters at a time: the library's time is quadratic in unmatched quotation marks


def _starts(text: str) -> Iterator[int]:
    """Of each sentence but the first. One starts only after white space, so "os.Path" is whole."""
    done = 0
    while True:
        window = text[done : done + _WINDOW]
        found = (part["start_index"] for part in sentencex.get_sentence_boundaries("en", window))
        starts = [done + start for start in found if start and window[start - 1].isspace()]
        yield from starts
        if done + _WINDOW >= len(text):
            return
        done = starts[-1] if starts else done + _WINDOW - 1


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Each sentence's range, without the white space around it. No other character is left out."""
    for start, end in pairwise([0, *_starts(text), len(text)]):
        if sentence := text[start:end].strip():
            first = text.index(sentence[0], start)
            yield first, first + len(sentence)


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
