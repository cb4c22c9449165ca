"""Whether a song's `lyrics` and its notes' syllables are the same words. A hand may have edited only one."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest

from slmg_hf.errors import SlmgError
from slmg_hf.song import Song

_QUOTED = 60  # characters of each side


def check_words_agree(song: Song) -> None:
    typed = [line for line in song.lyrics.split("\n") if re.search(r"[^\W_]|[&+%@=×°]", line)]
    sung = {number: " ".join(words) for number, words in enumerate(song.words, 1) if _letters("".join(words))}
    if _letters("".join(typed)) == _letters("".join(sung.values())):
        return
    unsung = [(0, "")] * (len(typed) - len(sung))
    for text, (number, words) in zip_longest(typed, [*sung.items(), *unsung]):
        if not _is_sung_as(text or "", words, song):
            shown, heard = _from_the_difference((text or "").split(), words.split())
            place = f"line {number}" if number else "the end"
            raise SlmgError(
                f'at {place}, "lyrics" has {shown} and the notes have {heard}: make them agree, or remove '
                '"lyrics" to keep what the notes have. slmg edit changes both at once'
            )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def _is_sung_as(text: str, words: str, song: Song) -> bool:
    """Whether a typed line and its sung words agree.

    Numbers and signs are spelt out, and earlier releases spelt some otherwise. So where a line has any, it is
    enough that its ordinary words are sung in their order.
    """
    sung = _letters(words)
    if _letters(text) == sung:
        return True
    from slmg_hf.text.spoken import spoken_words  # it loads the dictionary, which most songs can do without
    from slmg_hf.text.word import plain_spelling

    try:
        spoken = spoken_words(text, set(map(plain_spelling, song.say)))
    except SlmgError:
        return False
    if _letters("".join(spoken)) == sung:
        return True
    as_written = set(map(_letters, spoken))
    ordinary = [token for token in text.split() if _letters(token) in as_written]
    others = [token for token in text.split() if _letters(token) not in as_written]
    if all(re.fullmatch(r"[(\"“]?[1-9]\d?[.,;:!?)\"”]*|[-–—.,;:!?…]+", token) for token in others):
        return False  # small numbers and punctuation have always been read one way
    at = 0
    for token in map(_letters, ordinary):
        if (at := sung.find(token, at)) < 0:
            return False
        at += len(token)
    return True


def _from_the_difference(shown: Sequence[str], heard: Sequence[str]) -> list[str]:
    """Both, quoted from a word or two before they part."""
    pairs = zip_longest(map(_letters, shown), map(_letters, heard))
    first = max(0, next((at for at, (one, other) in enumerate(pairs) if one != other), 0) - 2)
    return [repr(" ".join(words[first:])[:_QUOTED]) if words else "nothing" for words in (shown, heard)]
