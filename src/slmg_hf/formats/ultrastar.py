"""UltraStar karaoke files: a header of #KEY:value lines, then a line for each note."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

from slmg_hf.errors import SlmgError
from slmg_hf.files import decode_text
from slmg_hf.formats import timing
from slmg_hf.formats.pulse import ENOUGH_NOTES, find_bars, find_pulse
from slmg_hf.formats.reading import (
    MAX_CHARACTERS,
    MAX_UNROLLED_NOTES,
    LyricOnlyError,
    Reading,
    Sung,
    check_limit,
)
from slmg_hf.formats.tracks import choose_track, track_notices
from slmg_hf.formats.word_breaks import UNMARKED_NOTICE, find_words
from slmg_hf.formats.words import to_notes
from slmg_hf.music.key import find_key
from slmg_hf.song import Credit, Song

_SIGN = re.compile(r"(?i)\s*(?:# ?(?:MP3|GAP|AUDIO) ?:|[:*F]\s+-?\d+\s+\d+\s+-?\d+\s)")
_HEADER = re.compile(r"#([^:]*):(.*)")
_NOTE = re.compile(r"([^\s\d#-])\s*(-?\d{1,7})\s+(\d{1,7})\s+(-?\d{1,3})(?:\s(.*))?")
_BREAK = re.compile(r"-\s*+(?:(-?\d{1,7})(?:\s+(-?\d{1,7}))?)?\s*")
_UNPITCHED = "FRG"  # freestyle, rap and golden rap
_FASTEST = 200  # files multiply the real tempo, to place notes more finely
_MIDDLE_C = 60
_LOWEST_MIDDLE, _USUAL_MIDDLE, _HIGHEST_MIDDLE = -24, 5, 30  # the median pitch of a voice, from middle C
_MAX_LINES = 2 * MAX_UNROLLED_NOTES


@dataclass(frozen=True, slots=True)
class _Note:
    kind: str
    start: int
    length: int
    pitch: int
    text: str
    starts_line: bool


class _Syllable(NamedTuple):
    text: str
    starts_word: bool
    starts_line: bool


def is_ultrastar(text: str) -> bool:
    """Whether a .txt file is UltraStar rather than a lyric, which may have a #TITLE line too."""
    lines = text[:20_000].strip().splitlines()
    only_headers = bool(lines) and all(re.match(r"#[A-Z]\w*(?::|$)", line) for line in lines)
    return only_headers or any(map(_SIGN.match, lines))


def read(data: bytes, track: str | None = None) -> list[Reading]:
    text = decode_text(data)
    if not is_ultrastar(text):
        raise LyricOnlyError("is plain text with no tune: it has no UltraStar header or notes")
    headers, voices, notices = _parse(text)
    numbers = sorted(voices)
    names = [headers.get(f"P{n}") or headers.get(f"DUETSINGERP{n}") or f"P{n}" for n in numbers]
    sizes = [sum(note.kind not in _UNPITCHED for note in voices[number]) for number in numbers]
    chosen = sizes.index(max(sizes)) if track is None else choose_track(track, names)
    notices += track_notices(chosen, names)
    notes = sorted(voices[numbers[chosen]], key=lambda note: note.start)
    if not sizes[chosen]:
        raise SlmgError("has no melody: all its notes are spoken")
    if spoken := len(notes) - sizes[chosen]:
        notices.append(f"left out {spoken} rap or freestyle notes, which have no pitch")
    events = _sung(notes, notices)
    events, tempo, meter = _in_bars(events, _beats_a_minute(headers), notices)
    melody = to_notes(events, infer_lines=not any(event.starts_line for event in events[1:]))
    key = find_key([note.pitch for note in melody], [note.duration for note in melody])
    notices.append(f"UltraStar has no key or metre: {key} and {meter[0]}/{meter[1]} are guesses")
    if re.search("[1-9]", gap := headers.get("GAP", "")[:20]):
        notices.append(f"left out #GAP, the {gap} ms of the recording that come before beat 0")
    credits = [Credit("performed", artist)] if (artist := headers.get("ARTIST")) else []
    song = Song(melody, headers.get("TITLE", ""), key=str(key), meter=meter, tempo=tempo, credits=credits)
    return [Reading(song, tuple(notices), dict(enumerate(names, 1)))]


def _parse(text: str) -> tuple[dict[str, str], dict[int, list[_Note]], list[str]]:
    """The headers, each singer's notes, and notices."""
    lines = re.split(r"\r\n?|\n", text.rstrip("\r\n\x1a"), maxsplit=2 * _MAX_LINES)
    check_limit(max(sum(map(bool, lines)), len(lines) / 2), _MAX_LINES, "lines")
    headers: dict[str, str] = {}
    voices: dict[int, list[_Note]] = defaultdict(list)
    offsets: dict[int, int] = defaultdict(int)
    notices, singer, new_line = [], 1, True
    for number, line in enumerate(map(str.lstrip, lines), start=1):
        if note := _NOTE.fullmatch(line):
            start, length, pitch = offsets[singer] + int(note[2]), max(1, int(note[3])), int(note[4])
            voices[singer].append(_Note(note[1].upper(), start, length, pitch, note[5] or "", new_line))
            new_line = False
        elif mark := _BREAK.fullmatch(line):
            new_line = True
            if headers.get("RELATIVE", "").lower() == "yes":
                offsets[singer] += int(mark[2] or mark[1] or 0)
        elif header := _HEADER.match(line[:4000]):
            headers[header[1].strip().upper()] = header[2].strip()
        elif change := re.fullmatch(r"P\s*([1-9])\s*", line):
            singer = int(change[1])
        elif voices and re.fullmatch(r"(?i)E(?:ND)?\s*", line):
            break
        elif re.fullmatch(r"B\s+\d+\s+[\d.,]+\s*", line):
            notices = ["left out the changes of tempo"]
        elif line and number == len(lines) and line.strip() != "E":
            raise SlmgError(f"is truncated: line {number} is not whole")
        elif line and voices and not line.startswith("#"):
            raise SlmgError(f"line {number} is not an UltraStar note such as ': 0 4 7 la': {line[:30]!r}")
    else:
        notices.append("may be truncated: it does not end with the line 'E'")
    if not voices:
        raise SlmgError("has an UltraStar header but no notes: it may be truncated")
    if 3 in voices and "P3" not in headers and len(voices) > 1:  # in old files, P3 is both singers
        together = voices.pop(3)
        voices = {singer: notes + together for singer, notes in voices.items()}
    for notes in voices.values():
        check_limit(len(notes), MAX_UNROLLED_NOTES, "notes")
        check_limit(sum(len(note.text) for note in notes), MAX_CHARACTERS, "characters in its words")
    return headers, voices, notices


def _beats_a_minute(headers: dict[str, str]) -> float:
    """Of the beats that notes are counted in. Before version 2, #BPM is a quarter of that."""
    if not (value := headers.get("BPM")):
        raise SlmgError("has no #BPM header")
    if not re.fullmatch(r"\d{1,5}(?:[.,]\d*)?", value) or (bpm := float(value.replace(",", "."))) < 1:
        raise SlmgError(f"#BPM must be a number such as 120 or 297,5, not {value[:20]!r}")
    return bpm if re.match(r"[2-9]\.", headers.get("VERSION", "")) else 4 * bpm


def _padding(texts: list[str]) -> int:
    """How many spaces end every line of a file that has other spaces to mark its words."""
    counts = {len(text) - len(text.rstrip()) for text in texts if text.strip()}
    return min(counts, default=0) if len(counts) > 1 or any(text[:1].isspace() for text in texts) else 0


def _syllables(notes: list[_Note], notices: list[str]) -> dict[int, _Syllable]:
    """By the index of the note that each starts on."""
    texts, last, new_line = [""] * len(notes), None, False
    padding = _padding([note.text for note in notes])
    line_starts = {}
    for at, note in enumerate(notes):
        new_line |= note.starts_line
        text = note.text[: len(note.text) - padding].replace("~", "")
        held = note.text.startswith("~") and not new_line
        if last is not None and (held or not any(map(str.isalnum, text))):
            # "~n" holds the syllable before it, and closes it with "n".
            texts[last] = texts[last].rstrip() + text if text.strip(" -") else texts[last] + text.strip("-")
        elif text.strip():
            texts[at], line_starts[at], last, new_line = text, new_line, at, False
    bare, word_starts, guessed = find_words([texts[at] for at in line_starts], list(line_starts.values()))
    notices += [UNMARKED_NOTICE] * guessed
    return dict(zip(line_starts, map(_Syllable, bare, word_starts, line_starts.values()), strict=True))


def _pitch_of_zero(notes: list[_Note], notices: list[str]) -> int:
    """It is middle C. But the games ignore octaves, so a file may be written in any."""
    middle = median(note.pitch for note in notes if note.kind not in _UNPITCHED)
    if _LOWEST_MIDDLE <= middle <= _HIGHEST_MIDDLE:
        return _MIDDLE_C
    octaves = -round((middle - _USUAL_MIDDLE) / 12)
    notices.append(f"moved the melody by {octaves} octaves, into the range of a voice")
    return _MIDDLE_C + 12 * octaves


def _sung(notes: list[_Note], notices: list[str]) -> list[Sung]:
    """The pitched notes with their syllables, still in the file's beats."""
    syllables, zero = _syllables(notes, notices), _pitch_of_zero(notes, notices)
    events: list[Sung] = []
    spoken, new_word, new_line, last = "", True, False, 0
    for at, note in enumerate(notes):
        text, starts_word, starts_line = syllables.get(at, ("", False, False))
        if starts_word or starts_line:
            spoken, new_word, new_line = "", True, new_line or starts_line
        if note.kind not in _UNPITCHED:
            last = len(events) if spoken + text else last
            events.append(Sung(spoken + text, zero + note.pitch, note.start, note.length, new_word, new_line))
            spoken, new_word, new_line = "", False, False
        elif new_word:  # a word that is only partly spoken stays whole
            spoken += text
        else:
            events[last] = replace(events[last], text=events[last].text + text)
    return events


def _in_bars(
    events: list[Sung], beats_a_minute: float, notices: list[str]
) -> tuple[list[Sung], float, tuple[int, int]]:
    """The notes in quarter notes, with the tempo and metre. The file's beat 0 need not be a bar line."""
    quarter = 4.0  # the file's beats in a quarter note
    while beats_a_minute / quarter > _FASTEST:
        quarter *= 2
    zero = min(0.0, events[0].start // (4 * quarter) * 4 * quarter)
    if pulse := find_pulse([event.start / quarter for event in events], beats_a_minute / quarter):
        quarter, zero = pulse[0] * quarter, pulse[1] * quarter
        zero += ((events[0].start - zero) // quarter - 1) * quarter
        notices.append(f"the notes do not follow #BPM: their own tempo is {beats_a_minute / quarter:.0f}")
    events = [replace(e, start=(e.start - zero) / quarter, duration=e.duration / quarter) for e in events]
    if pulse:
        events = timing.quantised(events, notices)
    meter = (4, 4)
    if len(events) >= ENOUGH_NOTES:
        meter, delay = find_bars([event.start for event in events], [(4, 4), (3, 4)])
        delay -= (events[0].start + delay) // meter[0] * meter[0]
        events = [replace(event, start=event.start + delay) for event in events]
    return events, round(beats_a_minute / quarter, 2), meter
