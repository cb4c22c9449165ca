"""Where the spelling of a word divides into syllables. Words here are in plain spelling.

A hyphen goes between the letters of each two vowels. Each place there has cues, such as the letters on either
side and whether the vowel before is stressed, and the place whose cues weigh most takes it.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from slmg_hf.text.letters import letter_places
from slmg_hf.text.phones import Phones, vowel_places
from slmg_hf.text.usage import is_common, usage

Choice = dict[int, list[str]]  # the places that one hyphen could take, each with its cues

_SHORT_VOWELS = ("AE", "EH", "IH", "AH", "AA", "UH")
# How many letters before and after a place make each of its cues.
_WINDOWS = [(1, 0), (0, 1), (2, 0), (0, 2), (1, 1), (2, 1), (1, 2), (2, 2)]
_WINDOWS += [(3, 1), (1, 3), (0, 3), (3, 0), (3, 3)]
_LONGEST_AFFIX = 5  # letters
# Of these two letters, either could be the vowel of a syllable: "saying", "someone", "seeing", "hour".
_IS_SHARED = re.compile("(?<=[aeiou])y[aeiou]|(?<=.)e[aiou]|(?<=o)ur")


def _vowel_letters(word: str, phones: Phones) -> list[int]:
    """The place of a letter of its own for each vowel, or for as many as there are letters."""
    places = letter_places(word, phones)
    wanted = [places[at] for at in vowel_places(phones)][: len(word)]
    letters: list[int] = []
    for number, place in enumerate(wanted):
        if _IS_SHARED.match(word, place) and place + 1 not in places:
            place += 1
        earliest, latest = letters[-1] + 1 if letters else 0, len(word) - len(wanted) + number
        letters.append(min(max(place, earliest), latest))
    return letters


def _spelling_cues(word: str, cut: int) -> Iterator[str]:
    left, right = f"^{word[:cut]}", f"{word[cut:]}$"
    for before, after in _WINDOWS:
        yield f"{left[-before:] if before else ''}-{right[:after]}"
    stem = "word" if is_common(word[:cut]) else "word+e" if is_common(word[:cut] + "e") else "piece"
    rest = "word" if is_common(word[cut:]) else "piece"
    yield f"{stem} {min(cut, 4)} {rest} {min(len(word) - cut, 4)}"
    if len(word) - cut <= _LONGEST_AFFIX:
        yield f"{stem} -{right}"
    if cut <= _LONGEST_AFFIX:
        yield f"{left}- {rest}"


def _sound_cues(vowel: str, coda: Phones, onset: Phones, next_vowel: str) -> Iterator[str]:
    """`coda` and `onset` are the consonants that the hyphen would leave before it and after it."""
    length = "short" if vowel[:2] in _SHORT_VOWELS else "long"
    sizes = f"{len(coda)}-{len(onset)}"
    yield f"{vowel} {sizes}"
    yield f"{length}{vowel[-1]} {sizes} {next_vowel[-1]}"
    yield f"{' '.join(coda)}-{' '.join(onset)}"
    yield f"{length}{vowel[-1]} {' '.join(coda)}-{' '.join(onset)}"
    yield f"onset {' '.join(onset)}"


def hyphen_choices(word: str, phones: Phones) -> Iterator[Choice]:
    """One choice for each hyphen of a word that is said as `phones`."""
    places = letter_places(word, phones)
    heard = ["sounded" if at in places else "silent" for at in range(len(word))]
    spans = zip(pairwise(vowel_places(phones)), pairwise(_vowel_letters(word, phones)), strict=False)
    for (vowel, next_vowel), (letter, next_letter) in spans:
        choice = {}
        for cut in range(letter + 1, next_letter + 1):
            divide = vowel + 1 + sum(place < cut for place in places[vowel + 1 : next_vowel])
            coda, onset = phones[vowel + 1 : divide], phones[divide:next_vowel]
            choice[cut] = [
                *_spelling_cues(word, cut),
                *_sound_cues(phones[vowel], coda, onset, phones[next_vowel]),
                f"{heard[cut - 1]}-{heard[cut]} {word[cut]}",
                f"{word[max(0, letter - 1) : letter + 1]} {phones[vowel]} {cut - letter}",  # re-cord, rec-ord
                f"doubled {word[cut - 1] == word[cut]}",
            ]
        yield choice


def hyphenate(word: str, phones: Phones) -> list[str]:
    """A piece of the word for each vowel of `phones`. A word with too few letters has fewer."""
    if len(vowel_places(phones)) < 2:
        return [word]
    weights = usage().hyphen_weights
    cuts = [
        max(choice, key=lambda cut: sum(weights.get(cue, 0) for cue in choice[cut]))
        for choice in hyphen_choices(word, phones)
    ]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])]
