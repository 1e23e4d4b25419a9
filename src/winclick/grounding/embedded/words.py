"""Matching an instruction's words to a screen's, through typos, word forms and misread letters."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from winclick.geometry import Floats

_WORD = re.compile(r"\d+(?:[.,:/]\d+)*|[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")


def split_words(text: str) -> list[str]:
    """Lower case and without accents. A number is a word, and so is each Chinese or Japanese character."""
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", text)
    return _WORD.findall(text.casefold())


def word_similarity(asked: Sequence[str], seen: Sequence[str]) -> Floats:
    """(asked, seen), from 0 to 1. Numbers match exactly or not at all."""
    a, b = np.array([len(w) for w in asked])[:, None], np.array([len(w) for w in seen])[None]
    short, long = np.minimum(a, b), np.maximum(a, b)
    edits, stem = (process.cdist(asked, seen, scorer=f).astype(np.float32) for f in (OSA.distance, Prefix.similarity))
    typo = np.where((long >= 4) & (edits <= 1 + (short >= 8)), 0.95 - edits / long, 0)
    form = np.where((stem >= 3) & (stem >= short - (short > 4) - (short > 7)), 0.4 + 0.55 * stem / long, 0)
    letters = np.outer([not w[0].isdigit() for w in asked], [not w[0].isdigit() for w in seen])
    return np.where(edits == 0, 1, np.maximum(typo, form) * letters).astype(np.float32)


class WordIndex:
    """The words of many texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.words = [split_words(text) for text in texts]
        self.joined = ["".join(words) for words in self.words]
        numbers = {"?": 0}  # stands for the words of a text that has none
        self._ids = np.array([numbers.setdefault(w, len(numbers)) for words in self.words for w in words or "?"], int)
        self._vocabulary = list(numbers)
        self._starts = np.cumsum([0] + [max(len(words), 1) for words in self.words])[:-1]
        self._lengths = np.array([len(word) for word in numbers], np.float32)[self._ids]

    def match(self, asked: Sequence[str]) -> tuple[Floats, Floats]:
        """How well each text has each asked word, (texts, asked), and how much of each text was asked for."""
        similarity = word_similarity(asked, self._vocabulary)
        similarity[:, 0] = 0
        # "log in" and "login" are one word.
        position = {word: i for i, word in enumerate(self._vocabulary)}
        for i in range(len(asked) - 1):
            if (both := asked[i] + asked[i + 1]).isalpha() and both in position:
                similarity[i : i + 2, position[both]] = 0.95
        similarity = similarity[:, self._ids]
        found = np.maximum.reduceat(similarity, self._starts, axis=1).T
        explained = np.add.reduceat(similarity.max(0) * self._lengths, self._starts)
        return found, (explained / np.add.reduceat(self._lengths, self._starts)).astype(np.float32)
