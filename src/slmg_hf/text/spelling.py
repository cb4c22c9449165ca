"""Where the spelling of a word divides into syllables. Words here are in plain spelling."""

import re
from itertools import pairwise

from slmg_hf.text.dictionary import Phones, is_listed, vowels

Span = tuple[int, int]

_NUCLEUS = re.compile(r"(?:(?<!q)u|[aeio])+(?:y|w(?![aeiouy]))?|(?<=[a-z])y|^y(?![aeiou])")
# Vowels that may be silent, and places where one more syllable may hide: the likeliest first.
_SILENT = [
    r"(?<![bcdfgkpstz]l)e(?='?$|'[a-z])",
    r"(?<![bcdfgkpstz]l)(?<![cgsxz])(?<![cs]h)e(?=s$)",
    r"(?<![bcdfgkpstz]l)(?<![dt])e(?=d$)",
    r"(?<=g)ue(?=s?$)",
    r"(?<=[aeiou][^aeiou])e(?=ly|ful|less|ness|ment)",
    r"(?<=[aeiou][^aeiou])e(?=[^aeiou]{2})",
    r"(?<=[^aeiou])[eoa](?=[rln][aeiouy])",
    r"e",
    r"[aeiouy]+",
]
_HIDDEN = [
    r"(?<=[aeiouy])i(?=n[g']?s?$)",
    r"(?<=[^aeiour])n(?='t$)|(?<=s)m(?=s?$)|(?<=th)m(?=s?$)",
    r"(?<=[^cst]i)[ao]|(?<=[^qg]u)[ao]",
    r"(?<=[aeiou]{2})[aeiou]|(?<=i)[aeou]|(?<=[eo])[aeo]|(?<=u)[ei]|(?<=[aeo])[iouy]|(?<=a)e",
    r"(?<=[^aeiou])'(?=[a-z])",
    r"(?<=.)[^aeiouy']",
]
_SURELY_SILENT, _SURELY_HIDDEN = 5, 3  # how many of each list hold for a word of unknown sound
_DIGRAPHS = ("ch", "gh", "ph", "sh", "th", "wh", "qu")
_ONSET = re.compile(r"(?:s?[cpt]r|[bdfg]r|[bcfgp]l|[cpst]hr?|wh|qu|[a-z])$")
_SUFFIX = re.compile(r"(ings?|in'?|e[dnrs]|ers|est|y)$")
_PREFIXES = ("a", "be", "de", "re", "un", "dis", "mis", "to")
_SHORT_VOWELS = ("AE1", "EH1", "IH1", "AH1", "AA1", "UH1")


def _nuclei(word: str, count: int | None, ends_in_consonant: bool) -> list[Span]:
    """The letters at the heart of each syllable: `count` of them if possible, else as many as seem right."""
    spans = [match.span() for match in _NUCLEUS.finditer(word)]
    if ends_in_consonant and len(spans) > 1 and re.search("[^aeiouylr]e$", word):
        spans.pop()
    for pattern in _SILENT[: None if count else _SURELY_SILENT]:
        for match in reversed(list(re.finditer(pattern, word))):
            if len(spans) > (count or 1) and match.span() in spans:
                spans.remove(match.span())
    for pattern in _HIDDEN[: None if count else _SURELY_HIDDEN]:
        for match in re.finditer(pattern, word):
            at = match.start()
            if (count is None or len(spans) < count) and all(start != at for start, _ in spans):
                end = next((end for start, end in spans if start < at < end), at + 1)
                spans = sorted([(a, at if a < at < b else b) for a, b in spans] + [(at, end)])
    return spans[:count]


def _cut(word: str, left: Span, right: Span, short_vowel: bool) -> int:
    """Where to divide the letters between two nuclei."""
    low, high = left[1], right[0]
    between = word[low:high]
    if not between or word[high] in "n'm":
        return high
    if (
        word[:low] in _PREFIXES
        and between[0] != between[1:2]
        and len(word) > low + 3
        and is_listed(word[low:])
    ):
        return low
    if "e" in between:  # a silent one: some-thing, lone-ly, ev-ery
        return low + between.index("e") + (not between.endswith("er"))
    if len(between) > 1 and between[-1] == between[-2]:
        keeps_double = between[-1] in "lsf" and _SUFFIX.fullmatch(word[high:]) and is_listed(word[:high])
        return high if keeps_double and word[high:] != "y" else high - 1
    if re.fullmatch("ings?|in'?", word[high:]) and is_listed(word[:high]) and between[-2:] != "tl":
        return high
    if word[high:] == "ever" and is_listed(word[:high]):
        return high
    for at in range(low + 1, high):  # a compound: sun-shine
        if min(at, len(word) - at - 1) > 2 and is_listed(word[:at]) and is_listed(word[at:]):
            return at
    if between in ("x", "ck") or (short_vowel and (len(between) == 1 or between in _DIGRAPHS)):
        return high
    if re.match("[^l]le[sd]?$", word[high - 2 :]):
        return max(low, high - 2)
    onset = _ONSET.search(between)
    return low + (onset.start() if onset else 0)


def split_spelling(word: str, count: int | None = None, phones: Phones = ()) -> list[str]:
    """Divide `word` into `count` syllables, or as many as it seems to have. `phones` are its sounds."""
    spans = _nuclei(word, count, bool(phones) and not phones[-1][-1].isdigit())
    sounds = vowels(phones)
    cuts = [
        _cut(word, left, right, index < len(sounds) and sounds[index] in _SHORT_VOWELS)
        for index, (left, right) in enumerate(pairwise(spans))
    ]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)]) if end > start]
