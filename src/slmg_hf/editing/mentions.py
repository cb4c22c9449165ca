"""What a song holds about its words follows them: its title, its brief, its respellings and its origin."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from slmg_hf.editing.replacing import phrase_pattern, replaced
from slmg_hf.music.lines import line_texts
from slmg_hf.song import Song
from slmg_hf.text import plain_spelling, plain_words
from slmg_hf.text.title import title_of
from slmg_hf.text.usage import is_common
from slmg_hf.text.word import APOSTROPHES, FUNCTION_WORDS

_WORD = re.compile(rf"[^\W_]+(?:[{APOSTROPHES}](?!s\b)[^\W_]+)*")  # without the 's of "Anna's"
_CALLED = re.compile(rf"[,!]|[{APOSTROPHES}]s\b")  # what follows a name that opens a line
_LEADS_TO_A_NAME = ("for", "to", "about", "with", "and", "called", "named")
_STILL_THE_LINE = 0.5  # the share of its words that a line keeps, if a part of it can be found again
_TYPED_IN_ORIGIN = ("about", "include", "title", "say", "like")  # the options that hold the user's words


def is_sung(phrase: str, lyrics: str) -> bool:
    words = " ".join(_plain(phrase))
    return bool(words) and any(f" {words} " in f" {' '.join(_plain(line))} " for line in lyrics.split("\n"))


def with_mentions_in_step(song: Song, before: Song, replacements: Mapping[str, str] | None = None) -> Song:
    """`song`, whose words have changed since `before`, with no trace of a name that it no longer sings."""
    pairs = list(zip(line_texts(before), line_texts(song), strict=True))
    changed = [(old, new) for old, new in pairs if old != new]
    if not changed:
        return song
    names = dict(_lost_names(song, before, changed))
    # A replaced word that is still sung elsewhere may stay in the brief, unless it is a name.
    lost = {
        old: new
        for old, new in (replacements or {}).items()
        if (old[0].isupper() or not is_sung(old, song.lyrics)) and not FUNCTION_WORDS.issuperset(_plain(old))
    }
    unsung = set(_plain(before.lyrics)) - set(_plain(song.lyrics))
    known = _names(before)
    in_title = {old: new for old, new in names.items() if _is_named_in(song.title, old, known)}
    title = _title(song, pairs, replacements or {}, in_title)
    origin = {
        name: _without(value, names | lost) if name in _TYPED_IN_ORIGIN else value
        for name, value in song.origin.items()
    }
    return replace(
        song,
        title=title,
        brief=_without(song.brief, names | lost),
        say={word: sound for word, sound in song.say.items() if unsung.isdisjoint(_plain(word))},
        origin=origin | ({"title": title} if song.origin.get("title") == song.title else {}),
    )


def _plain(text: str) -> list[str]:
    return [plain_spelling(word) or word.casefold() for word in _WORD.findall(text)]


def _names(song: Song) -> dict[str, bool]:
    """The words that may be names, each with whether it surely is. A line's first capital says little."""
    respelt = set(plain_words(" ".join(song.say)))
    names: dict[str, bool] = {}
    lower_case = set(FUNCTION_WORDS)
    for line in [*song.lyrics.split("\n"), song.brief]:
        words = list(_WORD.finditer(line))
        is_all_capitalised = len(words) > 2 and all(word[0][0].isupper() for word in words)
        for word in words:
            [plain], before = _plain(word[0]), line[: word.start()].rstrip(' "“‘(')
            is_inside = bool(before) and before[-1] not in ".!?:" and not is_all_capitalised
            signs = bool(_CALLED.match(line, word.end())), not is_common(plain)
            if plain in respelt or (word[0][0].isupper() and (is_inside or any(signs))):
                names[plain] = names.get(plain) or plain in respelt or is_inside or all(signs)
            elif word[0][0].islower() and line != song.brief:
                lower_case.add(plain)
    return {name: is_sure for name, is_sure in names.items() if name not in lower_case}


def _lost_names(song: Song, before: Song, changed: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each name that is no longer sung, with the name that has taken its place, or else with ""."""
    lost = _names(before).keys() - set(_plain(song.lyrics))
    new_names = _names(song).keys() - set(_plain(before.lyrics))
    for old, new in changed:
        successors = [word for word in _WORD.findall(new) if _plain(word)[0] in new_names]
        gone = [word for word in _WORD.findall(old) if _plain(word)[0] in lost]
        yield from zip(gone, successors if len(successors) == len(gone) else [""] * len(gone), strict=True)


def _is_named_in(title: str, word: str, sure_names: Mapping[str, bool]) -> bool:
    """A word that is no sure name in the lyric may be one in the title: "For Mary", "Mary's Song"."""
    is_sure = sure_names[_plain(word)[0]]
    phrases = [word] if is_sure else [f"for {word}", f"to {word}", f"{word}'s"]
    return any(phrase_pattern(phrase).search(title) for phrase in phrases)


def _without(value: Any, lost: Mapping[str, str]) -> Any:
    """A text, or a list or mapping of them, with the lost words replaced or taken out."""
    if isinstance(value, Mapping):
        return {word: each for word, each in value.items() if _without(word, lost) == word}
    if isinstance(value, list | tuple):
        return [kept for each in value if (kept := _without(each, lost))]
    if not isinstance(value, str):
        return value
    found = {old: new for old, new in lost.items() if phrase_pattern(old).search(value)}
    for old in [old for old, new in found.items() if not new]:
        found |= dict.fromkeys([f"{old}'s", *(f"{word} {old}" for word in _LEADS_TO_A_NAME)], "")
        found |= {f"{word} {old}'s": f"{word} someone's" for word in _LEADS_TO_A_NAME}
    return replaced(value, found)


def _title(
    song: Song,
    pairs: list[tuple[str, str]],
    replacements: Mapping[str, str],
    names: Mapping[str, str],
) -> str:
    """The title after an edit. `pairs` are each line's old and new text, and `names` are the lost ones.

    A title that quotes a line follows that line, unless the user gave it. Any other only loses its names.
    """
    title = song.title
    old, new = next(((old, new) for old, new in pairs if is_sung(title, old)), ("", ""))
    if old != new and song.origin.get("title") != title:
        if is_sung(edited := replaced(title, replacements), new) and edited != title:
            return edited
        if is_sung(title, song.lyrics) and title != title_of(old):
            return title
        following = _same_part(title, old, new) or title_of(f"{new}\n{song.lyrics}")
        return _capitalised_like(following, title, old)
    return replaced(title, names) if all(names.values()) else title_of(song.lyrics)


def _same_part(title: str, old: str, new: str) -> str:
    """What stands in the new line where the title stood in the old, if the words round it show that."""
    wanted, was, now = _plain(title), _plain(old), _plain(new)
    first = next(at for at in range(len(was)) if was[at : at + len(wanted)] == wanted)
    matcher = SequenceMatcher(None, was, now, autojunk=False)
    if len(wanted) == len(was) or matcher.ratio() < _STILL_THE_LINE:
        return ""
    places = [
        place
        for kind, start, end, new_start, new_end in matcher.get_opcodes()
        for place in range(new_start, new_end)
        if (
            first <= start + place - new_start < first + len(wanted)
            if kind == "equal"
            else start < first + len(wanted) and end > first
        )
    ]
    words = list(_WORD.finditer(new))
    return new[words[places[0]].start() : words[places[-1]].end()] if places else ""


def _capitalised_like(new_title: str, title: str, line: str) -> str:
    """With a capital for each word, if the old title had more capitals than its line."""
    if title[1:] not in line and any(word[0].isupper() for word in title.split()[1:]):
        return " ".join(word[0].upper() + word[1:] for word in new_title.split())
    return new_title[:1].upper() + new_title[1:]
