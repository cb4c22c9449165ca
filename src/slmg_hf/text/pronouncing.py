"""How a word is said by itself, however a poet or a singer has spelt it. Words here are in plain spelling."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from slmg_hf.text.dictionary import SIBILANTS, listed_ways
from slmg_hf.text.homographs import in_context
from slmg_hf.text.letters import letter_places
from slmg_hf.text.phones import Phones, is_vowel, shortened, vowel_places, vowels, without_vowel
from slmg_hf.text.usage import is_common, usage


def _table(text: str) -> dict[str, Phones]:
    """From entries such as "woah whoa: W OW1", with a semicolon between each two."""
    entries = (entry.split(":") for entry in text.split(";"))
    return {word: tuple(sounds.split()) for words, sounds in entries for word in words.split()}


# Syllables that are sung for their sound. The dictionary lacks some, and takes others for initials.
VOCABLES = _table(
    """la lah: L AA1; na nah: N AA1; sha: SH AA1; da dah: D AA1; ba bah: B AA1; fa: F AA1; tra: T R AA1;
    pa: P AA1; ta: T AA1; ra: R AA1; ga: G AA1; wa wah: W AA1; ha hah: HH AA1; doo du: D UW1; de dee: D IY1;
    ah aah ahh aa: AA1; oh ohh: OW1; oo ooh ooo oooh: UW1; woah whoa woh: W OW1; yeh: Y EH1; aw aww: AO1;
    mm mmm: AH1 M; hm hmm: HH AH1 M; sh shh: SH AH1; wop: W AA1 P; dum: D AH1 M; ee: IY1;
    mmhm mmhmm mhm: AH0 M HH AH1 M"""
)
# Words that the dictionary lacks, or first lists in a way that songs seldom mean.
_SUNG = VOCABLES | _table(
    """and: AE1 N D; an': AE1 N; o'er: AO1 R; e'er: EH1 R; outta: AW1 T AH0; putting: P UH1 T IH0 NG;
    cuz cos coz: K AH1 Z; imma i'ma: AY1 M AH0; tryna: T R AY1 N AH0; lemme: L EH1 M IY0; im: AY1 M;
    ya: Y AH1; saith: S EH1 TH; doth: D AH1 TH; dost: D AH1 S T; uses: Y UW1 Z IH0 Z;
    alleluia: AA2 L EH0 L UW1 Y AH0; amen: AA1 M EH1 N; wont: W OW1 N T; bowing: B AW1 IH0 NG;
    houses: HH AW1 Z IH0 Z; neath: N IY1 TH; gainst: G EH1 N S T; twere: T W ER1;
    kyrie: K IH1 R IY0 EY2; sabaoth: S AE1 B EY0 AA2 TH; accursed: AH0 K ER1 S IH0 D; idea: AY0 D IY1 AH0"""
)
_VOICELESS = ("P", "T", "K", "F", "TH", "S", "SH", "CH")
_ENDINGS = _table(
    """eth: AH0 TH; est: AH0 S T; 'st: S T; ing: IH0 NG; in in': IH0 N; er: ER0; ly: L IY0; less: L AH0 S;
    ness: N AH0 S; ful: F AH0 L; ment: M AH0 N T; like: L AY2 K; e'er: EH1 R"""
)
_VERB_ENDINGS = ("eth", "est", "'st", "ing", "in", "in'", "ed")
_BEGINNINGS = _table("o'er: AO2 R; th': DH; t': T; d': D; y': Y; un: AH0 N")
_LEFT_OUT = ("e", "o", "i", "a", "u", "v", "ve", "k", "")  # what an apostrophe stands for, likeliest first
_SHORTEST_STEM = 3  # letters
_MOST_STRETCHES = 4  # in one word: each doubles the spellings to try


@lru_cache(maxsize=65_536)
def known_pronunciation(word: str) -> Phones | None:
    """The way that a word is mostly sung, if it is in the dictionary or is made from words that are."""
    if re.fullmatch(r"(sha|tra|fa|(?=(..)\2\2))(la|na|da|ha|ba|pa|ta)\3+", word):  # "shalala"
        return tuple(phone for each in re.findall("[^a]+a", word) for phone in VOCABLES[each])
    # The dictionary has "nothin" and its like as surnames.
    drops_its_g = word.endswith("in") and usage().syllables.get(f"{word}g", 0) > 1 and word != "raisin"
    return (None if drops_its_g else _whole_word(word)) or next(_derivations(word), None)


def sung_pronunciation(word: str) -> Phones:
    """The way that any word is mostly sung. One without letters is "la"."""
    if not word.strip("'"):
        return VOCABLES["la"]
    if (phones := known_pronunciation(word)) and vowels(phones):
        return phones
    from slmg_hf.text.guessing import guess  # it imports NumPy, which most lyrics can do without

    return guess(word)


def with_count(word: str, phones: Phones, count: int) -> Phones:
    """The sounds of `word`, which is said as `phones`, when it is sung as `count` syllables."""
    if len(vowels(phones)) != count:
        phones = next((way for way in listed_ways(word) if len(vowels(way)) == count), phones)
    while len(vowels(phones)) > count:
        phones = shortened(phones)
    while len(vowels(phones)) < count:
        phones = _lengthened(word, phones)
    return phones


def with_sounded_ed(phones: Phones) -> Phones:
    """As in "blessèd"."""
    return phones if len(phones) < 2 or phones[-2] in ("IH0", "AH0") else (*phones[:-1], "IH0", "D")


def dictionary_way(word: str, phones: Phones) -> Phones:
    """A listed pronunciation, less the vowels that have no letter and get no note: "desire", "tumbling"."""
    sounds = " ".join(phones)
    if re.search("ire|yre|our|oir", word):
        sounds = re.sub(r"(?<=A[WY]\d) ER0(?! [AEIOU])", " R", sounds)
    if re.search("[^aeiouylr]l(ings?|in'?|ers?|est)$", word):
        sounds = re.sub(r" AH0(?= L [AEIOU]\w0( \w\w?)*$)", "", sounds)
    return tuple(sounds.split())


def _lengthened(word: str, phones: Phones) -> Phones:
    """With one more vowel: one that the spelling hides, or else the last one sung again."""
    sounds = " ".join(phones)
    hidden = [
        (r"(?<=[^0-2]) [DT]$", " IH0 D", word.endswith("ed")),  # bless-ed
        (r"(?<=A[WY]\d) R(?! [AEIOU])", " ER0", True),  # fi-re
        (r"(?<=[A-Z]) Y(?= [AEIO])", " IY0", True),  # mill-i-on
        (r"(?<=[A-Z]) R(?= [AEIOU])", " ER0", re.search("[^aeiou][aeiou']r[aeiouy]", word)),  # ev-er-y
        (r"(?<=[A-Z]) (?=[LMN]\b)", " AH0 ", re.search("[^aeiou][aeiou'][lmn]", word)),  # heav-'n
        (r"(?<=[WY]\d) (?=L\b)", " AH0 ", True),  # wi-ld
    ]
    for pattern, vowel, is_possible in hidden:
        if is_possible and re.search(pattern, sounds):
            return tuple(re.sub(pattern, vowel, sounds, count=1).split())
    last = vowel_places(phones)[-1]
    return (*phones[: last + 1], phones[last][:2] + "0", *phones[last + 1 :])


def _whole_word(word: str) -> Phones | None:
    """The sounds of a word that needs no taking apart."""
    if usual := _SUNG.get(word) or in_context(word, (), (), ()):
        return usual
    if not (ways := listed_ways(word)):
        return None
    phones = dictionary_way(word, ways[0])
    if not vowels(phones):
        return None
    return with_count(word, phones, usage().syllables.get(word, len(vowels(phones))))


def _derivations(word: str) -> Iterator[Phones]:
    """The sounds that a word would have if it were each kind of respelling, the surest kind first."""
    if word.endswith(("in", "in'")) and (full := _whole_word(word.rstrip("'") + "g")):
        yield (*full[:-1], "N")
    yield from filter(None, map(_whole_word, (word.strip("'"), f"'{word}", f"{word}'")))
    yield from _contractions(word)
    yield from _elisions(word)
    yield from filter(None, map(_whole_word, _unstretched(word)))
    yield from filter(None, map(_whole_word, _american(word)))
    if re.search("[ps]t$", word):  # an old past tense: "possest", "stopt"
        yield from filter(None, [_whole_word(f"{word[:-1]}{word[-2]}ed")])
    yield from _affixed(word)
    for cut in range(len(word) - _SHORTEST_STEM, _SHORTEST_STEM - 1, -1):  # a compound: "lovelight"
        if is_common(word[:cut]) and is_common(word[cut:]):
            first, second = sung_pronunciation(word[:cut]), sung_pronunciation(word[cut:])
            yield (*first, *(phone.replace("1", "2") for phone in second))


def inflected(stem: Phones, ending: str) -> Phones:
    """With the "s" or "d" of a plural or a past tense."""
    voiced, voiceless, alike = ("Z", "S", SIBILANTS) if ending == "s" else ("D", "T", ("D", "T"))
    if stem[-1] in alike:
        return (*stem, "IH0", voiced)
    return (*stem, voiceless if stem[-1] in _VOICELESS else voiced)


def _contractions(word: str) -> Iterator[Phones]:
    """Such as "moon's" and "there'll", and "didnt" and "would'nt" with the apostrophe lost or astray."""
    if (match := re.fullmatch("([a-z]+?)'?(nt|ve|re|ll)", word)) and match[1] != "we":
        ending = "n't" if match[2] == "nt" else f"'{match[2]}"
        yield from filter(None, [_whole_word(match[1] + ending)])
    if not (match := re.fullmatch("(.*[a-z])'(s|d|ll|ve|re|em)", word)):
        return
    stem, ending = match.groups()
    if ending == "d" and (past := _whole_word(f"{stem}ed") or _whole_word(f"{stem}{stem[-1]}ed")):
        yield past  # lov'd
    if not (phones := known_pronunciation(stem)):
        return
    if ending in "sd":
        yield inflected(phones, ending)
    else:
        sound = {"ll": "L", "ve": "V", "re": "R", "em": "M"}[ending]
        is_a_syllable = ending == "em" or not (is_vowel(phones[-1]) or (phones[-1], ending) == ("R", "ll"))
        yield (*phones, "AH0", sound) if is_a_syllable else (*phones, sound)


def _elisions(word: str) -> Iterator[Phones]:
    """Such as "heav'n" and "wand'ring": the whole word, less what the apostrophe stands for."""
    if not (match := re.fullmatch("([a-z]+)'([a-z]+)", word)):
        return
    letters, cut = match[1] + match[2], len(match[1])
    cuts = (cut, cut - 1, cut + 1)  # the mark may be astray: "gath'ring" as "gathr'ing"
    for at, left_out in product(cuts, _LEFT_OUT):
        full = letters[:at] + left_out + letters[at:]
        if not (at and (phones := _whole_word(full))):
            continue
        places = letter_places(full, phones)
        for number in reversed([number for number, place in enumerate(places) if place == at and left_out]):
            if not is_vowel(phones[number]):  # "e'en": the vowels on either side become one
                phones = (*phones[:number], *phones[number + 1 :])
                phones = shortened(phones) if len(vowels(phones)) > 1 else phones
            elif len(vowels(phones)) > 1:
                phones = without_vowel(phones, number)
        yield phones


def _unstretched(word: str) -> list[str]:
    """What "looove" and "heyy" may stand for. Common words come first, and then "good" before "god"."""
    runs = [match[0] for match in re.finditer(r"(.)\1*", word)]
    if not 0 < sum(len(run) > 1 for run in runs) <= _MOST_STRETCHES:
        return []
    options = [(run[:2], run[0]) if len(run) > 1 else (run,) for run in runs]
    spellings = sorted(map("".join, product(*options)), key=lambda each: not is_common(each))
    if max(map(len, runs)) > 2:
        return spellings
    # A letter that is only doubled counts as drawn out only at the end of the word.
    return [each for each in spellings if is_common(each) and word.startswith(each)]


def _american(word: str) -> list[str]:
    """The spellings that a British word may have in the dictionary."""
    changes = (("our", "or"), ("re$", "er"), ("res$", "ers"), ("is(?=e|ing)", "iz"), ("ll", "l"))
    return [re.sub(f"(?<=...){british}", american, word) for british, american in changes]


def _affixed(word: str) -> Iterator[Phones]:
    """A word with a beginning or an ending that the dictionary did not think of: "o'erflow", "leadeth"."""
    for beginning, sounds in _BEGINNINGS.items():
        if word.startswith(beginning) and (rest := _whole_word(word.removeprefix(beginning))):
            yield (*sounds, *rest)
    for ending in ("s", "es", "ed", *_ENDINGS):
        stem = word.removesuffix(ending)
        if stem == word or len(stem) < 2:
            continue
        spellings = [stem, re.sub("i$", "y", stem)]
        if ending[0] in "ei'":  # it may have cost the stem an e, or doubled its last letter
            spellings = [stem + "e", *spellings, re.sub(r"(.)\1$", r"\1", stem)]
        for spelling in sorted(spellings, key=lambda each: not is_common(each)):
            if not is_common(spelling) and len(spelling) <= _SHORTEST_STEM:
                continue
            if phones := known_pronunciation(spelling) if "'" in stem else _whole_word(spelling):
                if ending in _VERB_ENDINGS:
                    phones = in_context(spelling, ["to"], (), ()) or phones
                yield (*phones, *_ENDINGS[ending]) if ending in _ENDINGS else inflected(phones, ending[-1])
