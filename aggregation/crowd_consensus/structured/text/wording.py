"""Cut an answer into words, keeping how each was written."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, TypeAlias

import regex

from crowd_consensus.structured.words import WORD

Text: TypeAlias = tuple[str, ...]
"""The entries of a text area."""

_ENTRY_END = "\x1e"
"""ASCII's record separator. Python counts it as a space, so it stays with the word before it."""
_CHUNK = re.compile(r"\S+\s*")
_PUNCTUATION = regex.compile(r"[^\w\s'\u2019]")
_FORM = regex.compile(rf"(\W*((?:{WORD})(?:['\u2019]\w+)?)\W*)", regex.VERSION1)


class Wording(NamedTuple):
    """An answer, word by word."""

    words: tuple[str, ...]
    """Without case and punctuation."""
    forms: tuple[str, ...]
    """As written, each with its punctuation and the space after it."""

    @staticmethod
    def of(answer: Text) -> "Wording":
        chunks = _CHUNK.findall(_ENTRY_END.join(answer) + " ")
        parts = tuple(chain.from_iterable(map(_forms_and_words, chunks)))
        return Wording(parts[1::2], parts[::2])


def style(answer: Text) -> tuple[bool, bool, bool]:
    """Whether it is all in lower case, all in upper case, and punctuated."""
    text = " ".join(answer)
    return text.islower(), text.isupper(), bool(_PUNCTUATION.search(text))


def written(forms: Iterable[str]) -> Text:
    """The answer that these forms spell."""
    return tuple(entry.strip() for entry in "".join(forms).split(_ENTRY_END) if entry.strip())


@lru_cache(maxsize=2**17)
def _forms_and_words(chunk: str) -> tuple[str, ...]:
    """Form, word, form, word... of the text up to a space. A sign that stands alone is a word too."""
    found = _FORM.findall(chunk) or [(chunk, chunk.strip())]
    return tuple(part for form, word in found for part in (form, _plain(word)))


def _plain(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().replace("\u2019", "'")
