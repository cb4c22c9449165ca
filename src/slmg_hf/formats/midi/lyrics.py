"""The sung syllables among a MIDI file's lyric and text events."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import median

from slmg_hf.errors import SlmgError
from slmg_hf.formats.midi.conventions import GUARD
from slmg_hf.formats.midi.credits import credits_of
from slmg_hf.formats.midi.events import Events, decode_or_skip, decode_texts
from slmg_hf.formats.midi.spelling import unescaped
from slmg_hf.formats.midi.symbols import is_chord_track
from slmg_hf.formats.midi.synthesisers import with_syllables
from slmg_hf.formats.word_breaks import UNMARKED_NOTICE, find_words
from slmg_hf.formats.words import is_punctuation, is_sung
from slmg_hf.text.headings import section_name

# Headers, comments, chords, and the tags and ruby of RP-026.
_UNSUNG = re.compile(rf"^[@%].*|^\$\D.*|^[A-Za-z]:\S.*|\{{[@#][^}}]*\}}?|(?<!{GUARD})\[[^\[\]]*\]", re.DOTALL)
_REMARK = re.compile(
    r"©|^\w+: \w|(?i:\(c\)|copyright\W+\w|https?:|www\.|\w@\w|karaoke (?:by|file|version))"
    r"|\b(?i:words|music|lyrics|written|arranged|composed|performed|produced|created|recorded|added)"
    r" (?i:by):? [A-Z]"
    r"|\b(?i:(?:sequenced|transcribed|edited|published|programmed|converted|sync\w*ed) by)\b"
)
_HOLDS = ("-", "--", "_", "__", "~", "+", "*", "ー")
_OPENING = re.compile(r"[\s/\\<>^]*")
_CLOSING = re.compile(r"[\s/\\^]*")  # backwards, since a search from each place would be slow
_BREAK = re.compile(r"[\r\n/\\<]")
_LONGEST_EVENT = 500  # characters
_FEWEST_SYLLABLES = 3  # by which plain text events can be told from comments
_MOST_NAMED = 5  # remarks in one notice
_LONGEST_LINE = 16  # syllables, on average. With fewer breaks than that, a file does not mark every line
_FEWEST_WORDS_IN_LINE = 3
_VERY_START = 0.05  # quarter notes


@dataclass(frozen=True, slots=True)
class TimedSyllable:
    time: float  # quarter notes
    text: str  # a whole word or line in some files
    starts_word: bool = True
    starts_line: bool = False


@dataclass(frozen=True)
class LyricTrack:
    """The words in one kind of event on one track."""

    track: int
    kind: str
    syllables: list[TimedSyllable]
    holds: list[float]  # the times of notes that are marked as continuing a syllable
    marks_lines: bool
    notices: list[str]
    breaths: Sequence[float] = ()  # the times of notes on which nothing is sung


def find_lyrics(events: Events, title: str) -> list[LyricTrack]:
    """Every series of events that could be sung. Many files have the words twice, or once for each voice."""
    lyrics = []
    for (track, kind), timed in events.texts.items():
        if kind == "marker":
            continue
        raw = [text for _, text in timed]
        try:
            texts = decode_texts(raw) if kind == "lyrics" or _has_slashes(raw) else decode_or_skip(raw)
        except SlmgError as error:
            raise SlmgError("has words that are not in UTF-8 or Windows-1252") from error
        if kind == "text" and is_chord_track(events, track, texts):
            continue
        texts = unescaped(texts) if kind == "lyrics" else texts
        stream = [(tick / events.resolution, text) for (tick, _), text in zip(timed, texts, strict=True)]
        stream, breaths = with_syllables(stream) if kind == "lyrics" else (_from_first_slash(stream), [])
        lyric = replace(_read(track, kind, stream, title), breaths=breaths)
        is_marked = kind == "lyrics" or _has_slashes(raw)
        if lyric.syllables and (is_marked or _is_dense(lyric.syllables) or _sits_on_notes(lyric, events)):
            lyrics.append(lyric)
    return lyrics


def _has_slashes(texts: list[bytes]) -> bool:
    return any(re.match(rb"[/\\](?![/\\*])", text) for text in texts)


def _from_first_slash(stream: list[tuple[float, str]]) -> list[tuple[float, str]]:
    """Karaoke words open with a slash: what stands before it at the very start is comment."""
    first = next((at for at, (_, text) in enumerate(stream) if text.startswith(("/", "\\"))), 0)
    return stream[first:] if first and stream[first - 1][0] < _VERY_START else stream


def _is_dense(syllables: list[TimedSyllable]) -> bool:
    """Whether text events are mostly short and close together, unlike comments or bar numbers."""
    times = [each.time for each in syllables if any(map(str.isalpha, each.text)) and len(each.text) < 16]
    enough = len(times) >= max(6, 0.7 * len(syllables))
    return enough and median(b - a for a, b in pairwise(times)) <= 2


def _sits_on_notes(lyric: LyricTrack, events: Events) -> bool:
    """Whether text events are short, and begin with most of the notes of their own track in turn."""
    short = [each for each in lyric.syllables if re.fullmatch(r"[\d.]*\D{1,10}", each.text)]
    if len(short) < max(_FEWEST_SYLLABLES, 0.9 * len(lyric.syllables)):
        return False
    ticks = {round(time * events.resolution) for time in (*(each.time for each in short), *lyric.holds)}
    first, last = min(ticks), max(ticks)
    for voice in events.voices:
        if voice.track == lyric.track:
            onsets = {note.start for note in voice.notes if first <= note.start <= last}
            # abc2midi's notes come a tick late.
            slack = {tick + step for tick in onsets for step in (-1, 0, 1)}
            if len(ticks & slack) >= max(0.8 * len(ticks), 0.6 * len(onsets)):
                return True
    return False


def _edges(event: str) -> tuple[str, str, str]:
    """The marks before a text, the text, and the marks after it."""
    rest = _OPENING.sub("", event, count=1)
    text = _CLOSING.sub("", rest[::-1], count=1)[::-1]
    return event.removesuffix(rest), text, rest.removeprefix(text)


def _sorted_out(stream: list[tuple[float, str]]) -> tuple[list[TimedSyllable], list[float], list[str]]:
    """The syllables, each with the spaces round it; the times of the held notes; and the remarks."""
    found: list[TimedSyllable] = []
    holds, remarks, space, new_line = [], [], "", False
    for time, event in stream:
        before, text, after = _edges(_UNSUNG.sub("", event[:_LONGEST_EVENT]))
        text = " ".join(text.replace(GUARD, "").strip("_~").replace("_", " ").split())
        if section_name(text) and text.endswith((":", ")")):
            continue
        if _REMARK.search(text):
            remarks.append(text)
            continue
        new_line |= bool(_BREAK.search(before))
        space = " " if re.search(r"[\s^]", before) else space
        if is_sung(text):
            found.append(TimedSyllable(time, space + text, starts_line=new_line))
            space, new_line = "", False
        elif found and is_punctuation(text):
            found[-1] = replace(found[-1], text=found[-1].text.rstrip() + text)
        elif not event or event.strip() in _HOLDS:
            holds.append(time)
        new_line |= bool(_BREAK.search(after))
        if found and re.search(r"[\s^]", after):
            found[-1] = replace(found[-1], text=found[-1].text.rstrip() + " ")
    return found, holds, remarks


def _read(track: int, kind: str, stream: list[tuple[float, str]], title: str) -> LyricTrack:
    found, holds, remarks = _sorted_out(stream)
    found, notices = _unstacked(found, title, remarks)
    others = [text for text in dict.fromkeys(remarks) if text != title]
    if unsung := [text[:60] for text in others if not credits_of(text, may_be_sung=True)]:
        notices.append(f"took for remarks, and did not sing: {', '.join(map(repr, unsung[:_MOST_NAMED]))}")
    breaks = sum(each.starts_line for each in found[1:])
    breaks_end_words = len(found) > 12 and breaks > 0.45 * len(found)  # they are too many to end lines
    if breaks_end_words and not is_by_lines(found):
        found, breaks = [TimedSyllable(each.time, " " * each.starts_line + each.text) for each in found], 0
    if is_by_lines(found):
        syllables = [TimedSyllable(each.time, each.text.strip(), starts_line=True) for each in found]
        return LyricTrack(track, kind, syllables, holds, True, notices)
    texts, starts, guessed = find_words([each.text for each in found], [each.starts_line for each in found])
    syllables = [
        replace(each, text=text, starts_word=start)
        for each, text, start in zip(found, texts, starts, strict=False)
    ]
    marks_lines = breaks > 0 and len(found) <= _LONGEST_LINE * (breaks + 1)
    return LyricTrack(track, kind, syllables, holds, marks_lines, notices + [UNMARKED_NOTICE] * guessed)


def is_by_lines(syllables: list[TimedSyllable]) -> bool:
    """Whether each event holds a line."""
    return bool(syllables) and median(len(each.text.split()) for each in syllables) >= _FEWEST_WORDS_IN_LINE


def _unstacked(
    found: list[TimedSyllable], title: str, remarks: list[str]
) -> tuple[list[TimedSyllable], list[str]]:
    """Events that share a time are a syllable stored twice, a title, verses, or words on one note.

    What is taken for a title is added to `remarks`.
    """
    stacks = [list(stack) for _, stack in groupby(found, lambda each: each.time)]
    for stack in stacks:
        firsts: dict[str, TimedSyllable] = {}
        stack[:] = [each for each in stack if firsts.setdefault(each.text.strip(), each) is each]
    if stacks and not is_by_lines(found):
        *headings, first = stacks[0]
        is_heading = len(first.text.split()) > 2 or (" " in title and first.text.strip() == title)
        if is_heading or (headings and len(stacks[-1]) == 1):
            remarks += [each.text.strip() for each in (stacks[0] if is_heading else headings)]
            stacks[0] = [] if is_heading else [first]
    are_verses = len(stacks) >= 4 and sum(len(stack) > 1 for stack in stacks) > 0.6 * len(stacks)
    if are_verses:
        return [stack[0] for stack in stacks if stack], ["left out further verses under the same notes"]
    return [each for stack in stacks for each in stack], []
