"""How well two words rhyme, and how well each word of a vocabulary would. Scores are in nats."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from slmg_hf.text.phones import VOWELS, Phones, rhyme_of, vowel_places
from slmg_hf.text.pronouncing import sung_pronunciation
from slmg_hf.text.tokens import rhyme_id
from slmg_hf.text.word import Word, read_word

# "time" with "mine", with "light"; "forty" with "me"
_NEAR_RHYME, _VOWEL_RHYME, _WEAK_RHYME = 0.15, 0.45, 0.6
_KINDS = {
    phone: kind.split()[0]
    for kind in ("M N NG", "P T K", "B D G", "F TH S SH", "V DH Z")
    for phone in kind.split()
}
_ADDED = ("S", "Z", "T", "D")  # at the end of a word, where they are hardly sung
_SLANT_SHARE = 0.6  # of what no rhyme would cost
_UNSTRESSED = 8.0  # at most, against a rhyme in the weak last syllable alone: "river" and "never"
_COMMON, _MANY_RHYMES = 1500, 8  # a word is easy to rhyme if so many of the commonest words rhyme with it
_HARD_TO_RHYME = 1.5  # for each factor of e by which a word has fewer
_SHORTEST_ROOT = 4  # letters. "Night" is the root of "tonight", but "eat" is not that of "repeat"
_SAID_TWO_WAYS, _DOUBTFUL = ("bow", "close", "lives", "read", "tear", "wound"), 15.0


class _Sounds(NamedTuple):
    """Ids of a word's sounds."""

    whole: int
    full_rhyme: int
    slant_rhyme: int


def rhyming_part(phones: Phones) -> Phones:
    """The sounds from the last vowel on, unless that follows a stressed one: "rIver", but "eternitY"."""
    before, last = [0, 0, *vowel_places(phones)][-2:]
    falls = phones[last].endswith("0") and phones[before].endswith(("1", "2"))
    return _bare(phones[before if falls else last :])


def _bare(phones: Phones) -> Phones:
    return tuple(phone.rstrip("012") for phone in phones)


def _blurred(part: Phones) -> Phones:
    """A rhyming part as it is heard in a song, where "time" goes with "mine" and "hand" with "plans"."""
    kinds = [_KINDS.get(phone, phone) for phone in part]
    while len(kinds) > 1 and part[len(kinds) - 1] in _ADDED and (len(kinds) > 2 or part[1] in "DZ"):
        kinds.pop()
    return tuple(kinds)


def _colours(part: Phones) -> list[str]:
    """Its vowels. An R changes the one before it: "car" is no rhyme for "got"."""
    return [phone for at, phone in enumerate(part) if phone in VOWELS or (phone == "R" and at == 1)]


def rhyme_fault(phones: Phones, partner: Phones) -> float:
    """From 0 for a full rhyme to 1 for none."""
    one, other = rhyming_part(phones), rhyming_part(partner)
    if one == other:
        return 0.0
    if _blurred(one) == _blurred(other):
        return _NEAR_RHYME
    if _colours(one) == _colours(other):
        return _VOWEL_RHYME
    return _WEAK_RHYME if rhyme_of(phones) == rhyme_of(partner) else 1.0


def _shorter_first(word: str, other: str) -> list[str]:
    """Without their apostrophes."""
    return sorted([word.replace("'", ""), other.replace("'", "")], key=len)


def is_same_word(word: Word, other: Word) -> bool:
    """As "no" and "know" are, and "night" and "tonight" or "nights", but not "rain" and "train"."""
    shorter, longer = _shorter_first(word.plain, other.plain)
    is_root = len(shorter) >= _SHORTEST_ROOT and longer.endswith(shorter)
    if longer in (shorter, f"{shorter}s") or _bare(word.phones) == _bare(other.phones):
        return True
    return is_root and len(word.syllables) != len(other.syllables)


def _ends_alike(word: str, other: str) -> bool:
    """Whether, by their spelling alone, they could be the same word. Reading each in full would be slow."""
    shorter, longer = _shorter_first(word, other)
    return longer.endswith((shorter, f"{shorter}s"))


def _sounds(word: str) -> _Sounds:
    phones = sung_pronunciation(word)
    part = rhyming_part(phones)
    last = rhyme_of(phones).split()
    slant = [part[0], *last] if len(last) < len(part) else [part[0]]
    return _Sounds(*(rhyme_id(" ".join(each)) for each in (_bare(phones), part, slant)))


def _ease(partners: Any) -> Any:
    """0 for a word with many common rhymes, and less for one with few."""
    return _HARD_TO_RHYME * np.log(np.clip(partners, 0.5, _MANY_RHYMES) / _MANY_RHYMES, dtype=np.float32)


class Rhymes:
    def __init__(self, words: Sequence[str], last_sounds: np.ndarray, ends_strongly: np.ndarray) -> None:
        """`words` are in order, the commonest first. `last_sounds` has the id of each one's `Word.rhyme`."""
        self.words, self.last_sounds = words, last_sounds
        self._partners = Counter(last_sounds[:_COMMON][ends_strongly[:_COMMON]].tolist())
        self.hard_to_rhyme = _ease(
            np.array([self._partners[each] for each in last_sounds.tolist()]) * ends_strongly
        )
        self.doubtful = np.float32(-_DOUBTFUL) * np.isin(np.array(words), _SAID_TWO_WAYS)

    @cached_property
    def _sounds(self) -> np.ndarray:
        """[3, words]"""
        return np.array([_sounds(word) for word in self.words]).T

    def ease(self, word: Word) -> float:
        """As `hard_to_rhyme`, for any word."""
        ends_strongly = rhyming_part(word.phones) == tuple(word.rhyme.split())
        return float(_ease(self._partners[rhyme_id(word.rhyme)] * ends_strongly))

    def answering(self, last_sound: int, word: str, insistence: float) -> np.ndarray:
        """For a rhyme with `word`, of which only the `last_sound` need be known. None costs `insistence`."""
        rhymes = self.last_sounds == last_sound
        scores = np.where(rhymes, 0, -insistence).astype(np.float32)
        if word and last_sound == rhyme_id(read_word(word).rhyme):  # else the user has said how it sounds
            own, (wholes, full_rhymes, slant_rhymes) = _sounds(word), self._sounds
            scores[~rhymes & (slant_rhymes == own.slant_rhyme)] = -_SLANT_SHARE * insistence
            scores[rhymes & (full_rhymes != own.full_rhyme)] = -min(_UNSTRESSED, _SLANT_SHARE * insistence)
            scores[wholes == own.whole] = -np.inf  # no, know
        if word:
            alike = [at for at in np.flatnonzero(rhymes).tolist() if _ends_alike(word, self.words[at])]
            scores[[at for at in alike if is_same_word(read_word(word), read_word(self.words[at]))]] = -np.inf
        return scores
