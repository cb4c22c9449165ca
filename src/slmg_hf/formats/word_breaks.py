"""Where words begin among the syllables of a karaoke file, which marks them by spaces, hyphens or nothing."""

import re
from collections.abc import Sequence
from itertools import pairwise

from slmg_hf.text.dictionary import pronunciations
from slmg_hf.text.phones import vowels
from slmg_hf.text.spoken import MAX_WORD_LENGTH
from slmg_hf.text.word import FUNCTION_WORDS, plain_spelling

UNMARKED_NOTICE = "the file does not mark where words end, so syllables were joined by an English dictionary"
_HYPHENS = "-‐‑="
_LONGEST_WORD = 5  # syllables
_MOST_JOINS = 4  # unmarked syllables for each space. With more, the few spaces are strays and mark nothing


def find_words(texts: Sequence[str], line_starts: Sequence[bool]) -> tuple[list[str], list[bool], bool]:
    """Each syllable without its marks, whether it starts a word, and whether that had to be guessed."""
    bare = [text.strip() for text in texts]
    spaces = [True, *(a[-1:].isspace() or b[:1].isspace() for a, b in pairwise(texts))]
    hyphens = [False, *(a.endswith(tuple(_HYPHENS)) or b.startswith("-") for a, b in pairwise(bare))]
    inner = [at for at in range(1, len(texts)) if not line_starts[at]]
    hyphenated = sum(hyphens[at] for at in inner)
    spaced = sum(spaces[at] and not hyphens[at] for at in inner)
    unmarked = len(inner) - hyphenated - spaced
    if spaced:
        by_spaces = _MOST_JOINS * spaced >= unmarked
    else:
        by_spaces = not hyphenated and _has_one_word_a_line(line_starts)
    if not by_spaces or hyphenated >= unmarked:  # otherwise a hyphen is part of the spelling
        bare = [text.strip(_HYPHENS + " ") for text in bare]
    if by_spaces:
        return bare, [space and not hyphen for space, hyphen in zip(spaces, hyphens, strict=True)], False
    if hyphenated or not inner:
        return bare, [not hyphen for hyphen in hyphens], False
    return bare, _guess_starts(bare, line_starts), True


def _has_one_word_a_line(line_starts: Sequence[bool]) -> bool:
    firsts = [at for at, starts in enumerate(line_starts) if starts]
    return bool(firsts) and all(b - a <= 2 for a, b in pairwise([0, *firsts, len(line_starts)]))


def _guess_starts(syllables: Sequence[str], line_starts: Sequence[bool]) -> list[bool]:
    """Join each longest run of syllables that is a word."""
    starts: list[bool] = []
    while (at := len(starts)) < len(syllables):
        ends = range(min(at + _LONGEST_WORD, len(syllables)), at + 1, -1)
        words = (end for end in ends if not any(line_starts[at + 1 : end]) and _is_word(syllables[at:end]))
        starts += [True] + [False] * (next(words, at + 1) - at - 1)
    return starts


def _is_word(syllables: Sequence[str]) -> bool:
    word, plain = "".join(syllables), [plain_spelling(syllable) for syllable in syllables]
    if not all(plain) or len(word) > MAX_WORD_LENGTH or not re.fullmatch(r"\W*[\w'’]+\W*", word):
        return False
    if not word.isupper() and any(syllable[0].isupper() for syllable in syllables[1:]):
        return False
    # The dictionary has so many names that "in a" and "hear the" could pass for words.
    if len(plain) == 2 and (plain[1] in ("a", "i", "the", "and", "is", "in") or set(plain) <= FUNCTION_WORDS):
        return False
    return any(len(vowels(phones)) == len(syllables) for phones in pronunciations(plain_spelling(word)))
