"""A typed line as the words that are sung: numbers, symbols, abbreviations and initials are spelt out."""

import re
import unicodedata
from collections.abc import Collection

from slmg_hf.errors import SlmgError
from slmg_hf.text.dictionary import is_listed, listed_ways
from slmg_hf.text.numbers import roman_value, say_count, say_numbers
from slmg_hf.text.phones import vowels
from slmg_hf.text.pronouncing import VOCABLES, known_pronunciation
from slmg_hf.text.word import APOSTROPHES, plain_spelling

MAX_WORD_LENGTH = 60


def _table(text: str) -> dict[str, str]:
    return dict(entry.strip().split(" ", 1) for entry in text.split(","))


_SYMBOLS = {"&": "and", "+": "plus", "%": "percent", "@": "at", "=": "equals", "×": "times", "°": "degrees"}
_ABBREVIATIONS = _table(
    """mr mister, mrs missus, ms miz, dr doctor, st saint, jr junior, sr senior, vs versus, mt mount, rd road,
    blvd boulevard, hwy highway, sgt sergeant, lt lieutenant, capt captain, etc et cetera, mph miles an hour,
    xmas christmas, dept department, approx approximately, ft featuring"""
)
_BEFORE_A_SAINT = frozenset("in at to of on for from by and oh dear".split())  # "in st louis" is no street
# These are abbreviations only with their full stop. Even then they may be names that end a sentence.
_BEFORE_A_NAME = _table("prof professor, rev reverend, gen general, col colonel, feat featuring")
_BEFORE_A_NUMBER = _table(
    """vol volume, jan january, feb february, mar march, apr april, aug august, sep september, sept september,
    oct october, nov november, dec december"""
)
# After these, capitals such as "II" are a number: "World War II", and "Henry VIII" as an ordinal.
_NUMBERED = frozenset("war part chapter act scene book volume vol psalm verse phase level round bowl".split())
_RULERS = frozenset(
    """henry edward george william charles james richard elizabeth mary louis philip john paul pius leo
    benedict peter ivan napoleon alexander frederick catherine""".split()
)
_PLACES = ("the us", "in la", "to la", "from la", "of la")  # in capitals, these are initials
_MOST_RULERS = 30  # of one name
_LONGEST_INITIALS = 5  # letters
# Punctuation that parts two words with no space after it, as in "stop,go", "wait...now" and "J.Smith".
_STOP_WITHOUT_SPACE = re.compile(
    r"(\.{2,}|--|[—–―‒−•|~…,;:!?/_]|(?<=\w\w)\.|(?<=\b[A-Z])\.(?=\w\w))(?=[^\W\d])"
)
# Cyrillic and Greek letters that look like Latin ones, as text copied from lyric sites often has.
_LOOKALIKES = str.maketrans(
    "аеорсухіјѕԁһԛԝАВЕКМНОРСТУХІЈЅοινΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "aeopcyxijsdhqwABEKMHOPCTYXIJSoivABEZHIKMNOPTYX"
)


def _as_letters(match: re.Match[str]) -> str:
    """Undo the ligatures of a PDF ("ﬁre") and the styled letters of a phone. An emoji or "™" ends a word."""
    kind = unicodedata.category(character := match[0])
    if (kind == "So" and character not in "°№") or character == "\ufe0f":
        return " "
    return unicodedata.normalize("NFKC", character) if kind in ("Ll", "Lu", "Nl") else character


def _in_latin_letters(line: str) -> str:
    """A letter of another alphabet is an error, unless it only stands in for a Latin one."""
    has_latin = re.search("[A-Za-z]", line)
    for word in re.findall(r"[^\W\d_¼-¾⅐-⅞]+", line):
        for letter in word.translate(_LOOKALIKES) if has_latin else word:
            if not (plain_spelling(letter) or letter in APOSTROPHES):
                name = unicodedata.name(letter, f"U+{ord(letter):04X}").lower()
                raise SlmgError(
                    f"cannot sing {word[:20]!r}, which has {letter!r} ({name}): "
                    "write the words in English, in the Latin alphabet"
                )
    return line.translate(_LOOKALIKES)


def _is_name(token: str) -> bool:
    return token[:1].isupper() and token[-1:].isalnum()


def _abbreviation(token: str, before: str, after: str) -> str | None:
    plain = plain_spelling(token)
    follows_word, is_before_name = before[-1:].isalnum(), after[:1].isupper()
    if plain == "st" and follows_word and not is_before_name and before.lower() not in _BEFORE_A_SAINT:
        return "street"
    if plain == "dr" and _is_name(before) and not is_before_name:
        return "drive"
    if plain == "ft" and not is_before_name:
        return "feet"
    if plain == "ave" and token.endswith(".") and follows_word:
        return "avenue"
    with_stop = _BEFORE_A_NAME if is_before_name else _BEFORE_A_NUMBER  # a number is in small letters by now
    if token.endswith(".") and token[0].isupper() and after and plain in with_stop:
        return with_stop[plain]
    return _ABBREVIATIONS.get(plain) if re.fullmatch(r"\W*[A-Za-z]+\W*", token) else None


def _roman_numeral(token: str, before: str, after: str) -> str | None:
    """Capitals that could be a word, initials or kisses are a numeral only where one is expected."""
    numeral = re.sub(r"^\W+|\W+$", "", token)
    if not (value := roman_value(numeral)):
        return None
    ends_clause = not after or not token[-1].isalnum()
    is_pronoun = numeral == "I" and not ends_clause
    if _is_name(before) and before.lower() in _RULERS and numeral != "I" and value < _MOST_RULERS:
        return f"the {say_count(value, 'ordinal')}"
    if before.lower() in _NUMBERED and (_is_name(before) or len(numeral) > 1):
        return None if is_pronoun and before != "War" else say_count(value)
    if re.fullmatch("(?!X+$)[IVX]{2,}", numeral):
        return say_count(value)
    if len(numeral) > 3 and len(set(numeral)) > 1 and not is_listed(numeral.lower()):
        return say_count(value, "year")
    return None


def _is_listed_as_initials(word: str) -> bool:
    """Whether the dictionary gives the word a syllable for each letter, as it does "ok" and "tv"."""
    if not 1 < len(word) <= _LONGEST_INITIALS or word in VOCABLES:
        return False
    return any(len(vowels(way)) >= len(word) for way in listed_ways(word)[:1])


def is_abbreviation(word: str) -> bool:
    """Whether a word in plain spelling is sung as other words: "ok" as "O K", and "xmas" as "christmas"."""
    return word in _ABBREVIATIONS or _is_listed_as_initials(word)


def _is_initials(token: str, before: str, is_shouted: bool) -> bool:
    """Whether a word is said letter by letter, as "U.S.A." and "TV" are. A shouted line is all capitals."""
    plain, letters = plain_spelling(token), re.sub(r"^\W+|\W+$", "", token)
    if re.fullmatch(r"([A-Za-z]\.)+[A-Za-z]", letters):
        return True
    if re.fullmatch("([A-Za-z]-)+[A-Za-z]", letters):  # it stays one word, unless a W needs more letters
        return "w" in plain
    if not re.fullmatch(f"[A-Za-z]{{2,{_LONGEST_INITIALS}}}", letters):
        return False
    stands_out = letters.isupper() and not is_shouted
    if stands_out and f"{before.lower()} {plain}" in _PLACES:
        return True
    if plain in VOCABLES or is_listed(plain):
        return _is_listed_as_initials(plain) or (stands_out and plain in ("ai", "id"))
    is_unsayable = re.fullmatch("[A-Z]{2,3}|[^AEIOU]{3}.*", letters)  # DIY, YMCA
    return bool(is_unsayable) and letters.isupper() and not known_pronunciation(plain)


def _spelt_out(token: str, before: str, after: str, is_shouted: bool) -> list[str]:
    if said := _roman_numeral(token, before, after) or _abbreviation(token, before, after):
        said = said.capitalize() if token.istitle() and len(plain_spelling(token)) > 1 else said
        return (said + re.sub(r".*\w\.?", "", token)).split()
    if _is_initials(token, before, is_shouted) or re.fullmatch(r"\W*[Ww]\W*", token):
        letters = ["double-u" if letter == "w" else letter.upper() for letter in plain_spelling(token)]
        return [*letters[:-1], letters[-1] + re.sub(r".*\w\.?", "", token)]
    return [token]


def spoken_words(line: str, as_written: Collection[str] = ()) -> list[str]:
    """The words of a line. Lone punctuation joins the word before it, and those `as_written` are left so."""
    line = _in_latin_letters(re.sub(r"[^\0-\x7f]", _as_letters, line))
    is_shouted = line.isupper()
    line = re.sub(r"\b([Tt]h['’]) (?=\w)", r"\1", line)  # "th' eternal" has three syllables
    line = re.sub(r"\b[Ww]/(o\b)?", lambda match: "without " if match[1] else "with ", line)
    line = re.sub(f"[{''.join(_SYMBOLS)}]", lambda match: f" {_SYMBOLS[match[0]]} ", say_numbers(line))
    line = _STOP_WITHOUT_SPACE.sub(r"\1 ", line)
    tokens = line.split()
    words: list[str] = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if len(token) > MAX_WORD_LENGTH:
            raise SlmgError(f"'{token[:20]}…' is too long for a word: the limit is {MAX_WORD_LENGTH} letters")
        if plain := plain_spelling(token):
            words += [token] if plain in as_written else _spelt_out(token, before, after, is_shouted)
        elif words and re.fullmatch("[.,;:!?…]+", token):
            words[-1] += token
    return words
