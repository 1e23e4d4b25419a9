"""Other ways to type the same request."""

import string
from random import Random

_AROUND_NAME = (
    "{}", "{}", "{}", "click {}", "click on {}", "open {}", "open the {}", "select {}", "go to {}", "choose {}",
    "view {}", "show {}", "check {}", "check the {}", "switch to {}", "press {}", "use {}", "the {} {kind}",
    "{} {kind}", "click the {} {kind}", "open the {} {kind}", "view my {}", "see the {}", "navigate to {}",
)  # fmt: skip
_BEFORE = ("please", "click to", "i want to", "click the button to", "button to", "try to", "now")
_AFTER = (
    "in the toolbar", "in this window", "here", "in this app", "for this file", "on this page", "in the document",
    "of the current item", "in word", "in excel", "in powerpoint", "in finder", "in the browser", "in file explorer",
    "in vs code", "in settings", "in mail", "in safari", "in notes", "in photos", "for the selected text",
)  # fmt: skip


def ask_by_name(name: str, kind: str, rng: Random) -> str:
    return rng.choice(_AROUND_NAME).format(name, kind=kind)


def embellish(phrase: str, rng: Random) -> str:
    roll = rng.random()
    if roll < 0.2:
        return f"{rng.choice(_BEFORE)} {phrase}"
    if roll < 0.65:
        return f"{phrase} {rng.choice(_AFTER)}"
    if roll < 0.8:
        return misspell(phrase, rng)
    return " ".join(word for word in phrase.split() if word not in ("the", "a", "this", "my")) or phrase


def misspell(text: str, rng: Random) -> str:
    """One slip of the fingers inside a word of five letters or more."""
    spots = [i for i in range(2, len(text) - 2) if text[i - 2 : i + 3].isalpha()]
    if not spots:
        return text
    i, letter = rng.choice(spots), rng.choice(string.ascii_lowercase)
    middle = rng.choice([text[i + 1], text[i + 1] + text[i], text[i] * 2 + text[i + 1], letter + text[i + 1]])
    return text[:i] + middle + text[i + 2 :]
