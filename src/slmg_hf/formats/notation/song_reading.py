"""A Score to a Reading: choosing the melody, and one key, metre and tempo for it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from slmg_hf.errors import SlmgError
from slmg_hf.formats.notation.extras import Extras
from slmg_hf.formats.notation.score import Score, Voice
from slmg_hf.formats.notation.singing import bar_times, join_ties, snap, to_sung, without_interludes
from slmg_hf.formats.notation.verses import PlayedBar, unroll
from slmg_hf.formats.reading import Reading
from slmg_hf.formats.words import to_notes
from slmg_hf.music.key import Key, find_key, key_scores
from slmg_hf.song import Chord, Note, Section, Song

Setting = TypeVar("Setting", bound=Hashable)

_SECTION = re.compile(
    r"\W*(?:\d\w* )?(verse|pre-?chorus|chorus|refrain|bridge|intro|outro)s?\b[\W\d]*$", re.IGNORECASE
)
_NOTES_TO_JUDGE_KEY = 16
_MOST_NAMED = 8  # voices or changes in one message


def to_reading(score: Score, track: str | None) -> Reading:
    voice, notices = _choose_voice(score, track)
    played = unroll(voice.bars, score.part_order)
    meter = _prevailing("metre", ((step.bar.meter, step.bar.length) for step in played), notices)
    times = bar_times(played, meter and 4 * meter[0] / meter[1])
    events = join_ties(played, times)
    if not events:
        raise SlmgError("has no notes that are played")
    extras = Extras.parse(score.extras)
    exact = extras if extras and extras.fits([event.text for event in events]) else None
    if exact:
        lines = set(exact.lines)
        sung = [replace(event, starts_line=at in lines) for at, event in enumerate(to_sung(events))]
        notes = to_notes(sung, infer_lines=False, verbatim=True)
    else:
        marks_lines = sum(bool(event.syllable and event.syllable.ends_line) for event in events[:-1]) > 1
        notes = to_notes(to_sung(without_interludes(events)), infer_lines=not marks_lines)
    if unsung := len(events) - len(notes):
        notices.append(f"left out {unsung} {'note that has' if unsung == 1 else 'notes that have'} no words")
    key = _prevailing("key", ((step.bar.key, step.bar.length) for step in played), notices)
    tempo = _tempo(played, notices)
    song = Song(
        notes,
        title=score.title,
        sentiment=extras.sentiment if extras else None,
        key=str(key if extras and key else _heard_key(key, notes)),
        meter=meter or (4, 4),
        tempo=extras.tempo if extras and abs(extras.tempo - tempo) <= 0.5 else tempo,
        chords=_chords(played, times),
        sections=_sections(played, times, notes, extras.sections if extras else ()),
        lyrics=exact.lyrics if exact else "",
        origin=extras.origin if extras else {},
    )
    return Reading(song, (*notices, *score.notices))


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _choose_voice(score: Score, track: str | None) -> tuple[Voice, list[str]]:
    """The voice that the user names, or else the first with over half as many words as any other."""
    noun = score.voice_noun
    voices = {number: voice for number, voice in enumerate(score.voices, start=1) if voice.notes}
    if not voices:
        raise SlmgError("has no notes")
    shown = {n: f"{n} ({' '.join(v.names[0].split())})" if v.names else str(n) for n, v in voices.items()}
    if track is None:
        sizes = {number: voice.sung_notes for number, voice in voices.items()}
        if not any(sizes.values()):
            sizes = dict.fromkeys(voices, 1)
        enough = max(sizes.values()) / 2
        chosen = next(number for number, size in sizes.items() if size > enough)
    else:
        wanted = track.strip().casefold()
        names = {number: [name.casefold() for name in voice.names] for number, voice in voices.items()}
        matches = (
            [number for number in voices if str(number) == wanted]
            or [number for number in voices if wanted in names[number]]
            or [n for n in voices if not wanted.isdigit() and any(wanted in name for name in names[n])]
        )
        if not matches:
            raise SlmgError(f"has no {noun} {track!r} with notes: choose from {_listed([*shown.values()])}")
        chosen = matches[0]
    others = [name for number, name in shown.items() if number != chosen]
    notice = f"took the melody from {noun} {shown[chosen]}, and left out {_listed(others)}"
    return voices[chosen], [notice] if others else []


def _prevailing(
    what: str, spans: Iterable[tuple[Setting | None, float]], notices: list[str]
) -> Setting | None:
    """The setting that lasts longest. A notice names the others."""
    lengths: Counter[Setting] = Counter()
    for setting, length in spans:
        if setting:
            lengths[setting] += round(length * 12)
    settings = [setting for setting, _ in lengths.most_common()]
    if len(settings) > 1:
        kept, *others = ("/".join(map(str, s)) if isinstance(s, tuple) else str(s) for s in settings)
        notices.append(f"kept the {what} {kept}, and left out changes to {_listed(others)}")
    return settings[0] if settings else None


def _tempo(played: Sequence[PlayedBar], notices: list[str]) -> float:
    spans, tempo = [], None
    for step in played:
        if step.bar.tempo and 4 <= step.bar.tempo <= 1000:
            tempo = round(step.bar.tempo, 2)
            tempo = tempo if tempo % 1 else int(tempo)
        spans.append((tempo, step.bar.length))
    return _prevailing("tempo", spans, notices) or Song.tempo


def _heard_key(written: Key | None, notes: Sequence[Note]) -> Key:
    """The written key, unless it is only a program's default: major for minor, or no signature at all."""
    pitches, durations = [note.pitch for note in notes], [note.duration for note in notes]
    if written is None:
        written = Key() if len(notes) < _NOTES_TO_JUDGE_KEY else find_key(pitches, durations)
    if written.mode == "minor" or len(notes) < _NOTES_TO_JUDGE_KEY:
        return written
    relative = Key(written.fifths, "minor")
    if pitches[-1] % 12 == relative.tonic:
        scores = key_scores(pitches, durations)
        return max(written, relative, key=lambda key: scores[Key.on(key.tonic, key.mode)])
    if written == Key() and pitches[-1] % 12 != written.tonic:
        found = find_key(pitches, durations)
        written_misses, found_misses = (
            sum(pitch % 12 not in scale for pitch in pitches) for scale in (written.scale, found.scale)
        )
        if 3 * found_misses < written_misses:
            return found
    return written


def _chords(played: Sequence[PlayedBar], times: Sequence[float]) -> list[Chord]:
    symbols: dict[float, str] = {}
    for step, time in zip(played, times, strict=True):
        for start, symbol in step.bar.chords:
            symbols.setdefault(snap(max(0, time + start)), symbol)
    return [Chord(symbol, start) for start, symbol in sorted(symbols.items())]


def _sections(
    played: Sequence[PlayedBar], times: Sequence[float], notes: Sequence[Note], known: Sequence[str]
) -> list[Section]:
    """Each label names the line that starts nearest to it, since an upbeat may come first."""
    starts = list({note.line: note.start for note in reversed(notes)}.values())[::-1]
    names: dict[int, str] = {}
    for step, time in zip(played, times, strict=True):
        if step.starts_verse:
            names[bisect_left(starts, time)] = "verse"
        for start, label in step.bar.labels:
            match = _SECTION.match(label[:40])
            name = label if label in known else match[1].lower() if match else ""
            after = bisect_left(starts, time + start)
            near = [line for line in (after - 1, after) if 0 <= line < len(starts)]
            if name:
                names[min(near, key=lambda line: abs(starts[line] - time - start))] = name
    return [Section(name, line) for line, name in sorted(names.items()) if line < len(starts)]
