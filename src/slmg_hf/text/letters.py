"""Which letter of a word makes which of its sounds."""

from functools import lru_cache

from slmg_hf.text.phones import VOWELS, Phones

_VOWEL_LETTERS = "aeiouy"
_USUAL_SOUNDS = {
    "a": "AA AE AH AO AW AY EH ER EY IH",
    "b": "B",
    "c": "K S CH SH",
    "d": "D T JH",
    "e": "AH EH ER EY IH IY AY UW",
    "f": "F V",
    "g": "G JH ZH F",
    "h": "HH",
    "i": "AH AY ER IH IY Y",
    "j": "JH Y HH ZH",
    "k": "K",
    "l": "L",
    "m": "M",
    "n": "N NG",
    "o": "AA AH AO AW ER OW OY UH UW",
    "p": "P F",
    "q": "K",
    "r": "R",
    "s": "S Z SH ZH",
    "t": "T TH DH SH CH",
    "u": "AH ER UH UW W",
    "v": "V",
    "w": "W V",
    "x": "S Z SH",
    "y": "AY IH IY Y ER AH",
    "z": "Z S ZH",
}
# The cheapest alignment wins. Only the order of these costs matters.
_USUAL, _SILENT_VOWEL, _UNUSUAL, _SILENT_CONSONANT, _UNWRITTEN, _WRONG = 0, 2, 3, 4, 7, 12
_SOUND_COSTS = {
    letter: dict.fromkeys(VOWELS if letter in _VOWEL_LETTERS + "'" else (), _UNUSUAL)
    | dict.fromkeys(_USUAL_SOUNDS.get(letter, "").split(), _USUAL)
    for letter in [*_USUAL_SOUNDS, "'"]
}
_SOUND_COSTS["r"]["ER"] = _UNUSUAL  # as in "hour"


@lru_cache(maxsize=4096)
def letter_places(word: str, phones: Phones) -> tuple[int, ...]:
    """For each phone, the place of its letter in `word`, which is in plain spelling.

    Of letters that make one sound together, such as "ee" and "ph", it is the first. A sound with no letter
    of its own, like the vowel of "-ble" or the K of "x", goes with the letter after it.
    """
    sounds = [phone.rstrip("012") for phone in phones]
    # costs[letters][sounds] is that of aligning so many letters with so many sounds.
    costs = [[_UNWRITTEN * count for count in range(len(sounds) + 1)]]
    for letter in word:
        above, sounding, silent = costs[-1], _SOUND_COSTS[letter], _silent_cost(letter)
        row = [above[0] + silent]
        for at, sound in enumerate(sounds):
            row.append(
                min(above[at] + sounding.get(sound, _WRONG), above[at + 1] + silent, row[at] + _UNWRITTEN)
            )
        costs.append(row)

    places: list[int] = []  # found by following the cheapest path back from the end
    letters, left = len(word), len(sounds)
    while left:
        cost = costs[letters][left]
        if letters and cost == costs[letters - 1][left] + _silent_cost(word[letters - 1]):
            letters -= 1
            continue
        left -= 1
        if letters and cost == costs[letters - 1][left] + _sounding_cost(word[letters - 1], sounds[left]):
            letters -= 1
            places.append(letters)
        else:
            places.append(places[-1] if places else len(word) - 1)
    return tuple(reversed(places))


def _sounding_cost(letter: str, sound: str) -> int:
    return _SOUND_COSTS[letter].get(sound, _WRONG)


def _silent_cost(letter: str) -> int:
    return _SILENT_VOWEL if letter in _VOWEL_LETTERS + "hw'" else _SILENT_CONSONANT
