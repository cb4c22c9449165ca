"""A Score to a Reading: choosing the melody, and one key, metre and tempo for it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import TypeVar

from slmg_hf.errors import SlmgError
from slmg_hf.formats.extras import Extras
from slmg_hf.formats.lines import first_notes
from slmg_hf.formats.notation.keys import heard_key
from slmg_hf.formats.notation.own_scores import own_sections, with_extras, words_checksum
from slmg_hf.formats.notation.rhythm import QUARTER
from slmg_hf.formats.notation.score import Score, Voice, signs_in
from slmg_hf.formats.notation.singing import (
    SoundingNote,
    bar_times,
    join_ties,
    marks_every_line,
    snap,
    to_sung,
    without_interludes,
)
from slmg_hf.formats.notation.verses import PlayedBar, unroll
from slmg_hf.formats.reading import Reading
from slmg_hf.formats.tracks import choose_track, track_label, track_notices
from slmg_hf.formats.words import to_notes
from slmg_hf.music.rhythm import to_ticks
from slmg_hf.song import Chord, Note, Section, Song, bar_length
from slmg_hf.text.headings import section_name

Setting = TypeVar("Setting", bound=Hashable)

# In a score, "solo", "coda" and "1st ending" are directions.
_SECTIONS = "verse pre-chorus chorus post-chorus refrain bridge intro outro".split()
_AROUND_NAME = re.compile(r"^\W+|[\W\d]+$")
_ROUNDED_TEMPO = 0.75  # half a dotted quarter note a minute
_LETTERS_FOR_A_NOTE = 20  # that take as long to read
_MOST_NAMED = 8  # changes in one notice


@dataclass(frozen=True)
class Performance:
    """The melody of a score with its repeats and verses written out. That is the quick part of reading it."""

    score: Score
    played: list[PlayedBar]
    extras: Extras | None
    notices: list[str]

    @property
    def size(self) -> int:
        """What it counts towards the limit on a tune book."""
        letters = sum(len(syllable.text) for step in self.played for syllable in step.syllables if syllable)
        return sum(step.bar.size for step in self.played) + letters // _LETTERS_FOR_A_NOTE


def perform(score: Score, track: str | None) -> Performance:
    voice, notices = _choose_voice(score, track)
    extras = Extras.from_json(score.extras)
    sections = own_sections(extras)
    for bar in voice.bars:  # a section that we wrote is no direction, whatever its name
        bar.signs = bar.signs.difference(*(signs_in(label) for _, label in bar.labels if label in sections))
    played = unroll(voice.bars, score.part_order, is_ours=bool(extras))
    unsung = [] if extras else _unsung(voice, played)
    return Performance(score, played, extras, [*notices, *voice.notices, *unsung])


def _unsung(voice: Voice, played: Sequence[PlayedBar]) -> list[str]:
    """A notice of the syllables that no pass sings, such as a few other words for a last verse."""
    sung = {id(syllable) for step in played for syllable in step.syllables}
    texts = [
        each.text
        for note in voice.notes
        for each in note.lyrics.values()
        if each.text and id(each) not in sung
    ]
    return [f"left out syllables that belong to no verse: {' '.join(texts)[:80]!r}"] if texts else []


def to_reading(performance: Performance) -> Reading:
    score, played, extras = performance.score, performance.played, performance.extras
    notices = list(performance.notices)
    meter = _prevailing("metre", ((step.bar.meter, step.bar.length) for step in played), notices)
    if not meter:
        notices.append("found no metre, and used 4/4")
    times = bar_times(played, meter, extras.start / QUARTER if extras else None)
    events = join_ties(played, times)
    if not events:
        raise SlmgError("has no notes that are played")
    is_edited = not extras or extras.checksum != words_checksum(event.text for event in events)
    notes = _notes_as_written(events, extras) if extras and not is_edited else _notes_as_meant(events, meter)
    if unsung := len(events) - len(notes):
        notices.append(f"left out {unsung} {'note that has' if unsung == 1 else 'notes that have'} no words")
    key = _prevailing("key", ((step.bar.key, step.bar.length) for step in played), notices)
    tempo = _tempo(played, notices)
    chords = _chords(played, times, set(extras.restated_chords if extras else ()))
    song = Song(
        notes,
        title=score.title,
        key=str(key if extras and key else heard_key(key, notes, chords)),
        meter=meter or (4, 4),
        tempo=extras.tempo if extras and abs(extras.tempo - tempo) <= _ROUNDED_TEMPO else tempo,
        chords=chords,
        sections=_sections(played, times, notes, own_sections(extras)),
        swing=score.swing,
        credits=list(dict.fromkeys(score.credits)),
    )
    if extras:
        song = with_extras(song, extras, is_edited)
    tracks = {number: voice.name for number, voice in enumerate(score.voices, 1) if voice.notes}
    return Reading(song, (*notices, *score.notices), tracks)


def _notes_as_written(events: Sequence[SoundingNote], extras: Extras) -> list[Note]:
    """For a score of ours, which says where its lines begin."""
    lines = set(extras.lines)
    sung = [replace(event, starts_line=at in lines) for at, event in enumerate(to_sung(events))]
    return to_notes(sung, infer_lines=False, verbatim=True)


def _notes_as_meant(events: Sequence[SoundingNote], meter: tuple[int, int] | None) -> list[Note]:
    """For any other: without interludes, with tidy words, and divided into lines."""
    sung, bar = to_sung(without_interludes(events)), bar_length(meter) if meter else 0
    return to_notes(sung, infer_lines=not marks_every_line(events), bar=bar)


def _choose_voice(score: Score, track: str | None) -> tuple[Voice, list[str]]:
    """The voice that the user names, or else the first with over half as many words as any other."""
    names = [voice.name for voice in score.voices]
    sizes = {at: voice.sung_notes for at, voice in enumerate(score.voices) if voice.notes}
    if not sizes:
        raise SlmgError("has no notes")
    if track is None:
        most = max(sizes.values())
        chosen = next(at for at, size in sizes.items() if 2 * size > most or not most)
    else:
        chosen = choose_track(track, names, [voice.identifier for voice in score.voices])
    if chosen not in sizes:
        raise SlmgError(f"{score.voice_noun} {track_label(chosen, names)} has no notes")
    silent = range(len(names)) - sizes.keys()
    return score.voices[chosen], track_notices(chosen, names, score.voice_noun, silent)


def _prevailing(
    what: str, spans: Iterable[tuple[Setting | None, float]], notices: list[str]
) -> Setting | None:
    """The setting that lasts longest. A notice names the others."""
    lengths: Counter[Setting] = Counter()
    for setting, length in spans:
        if setting:
            lengths[setting] += to_ticks(length)
    settings = [setting for setting, _ in lengths.most_common()]
    if len(settings) > 1:
        kept, *others = ("/".join(map(str, s)) if isinstance(s, tuple) else str(s) for s in settings)
        notices.append(f"kept the {what} {kept}, and left out changes to {', '.join(others[:_MOST_NAMED])}")
    return settings[0] if settings else None


def _tempo(played: Sequence[PlayedBar], notices: list[str]) -> float:
    spans, tempo = [], None
    for step in played:
        if step.bar.tempo and 4 <= step.bar.tempo <= 1000:
            tempo = round(step.bar.tempo, 2)
            tempo = tempo if tempo % 1 else int(tempo)
        spans.append((tempo, step.bar.length))
    return _prevailing("tempo", spans, notices) or Song.tempo


def _chords(played: Sequence[PlayedBar], times: Sequence[float], restated: Set[int]) -> list[Chord]:
    """`restated` are the ticks at which a score of ours shows a chord that already sounds."""
    symbols: dict[float, str] = {}
    for step, time in zip(played, times, strict=True):
        for start, symbol in step.bar.chords:
            symbols.setdefault(snap(max(0, time + start)), symbol)
    chords: list[Chord] = []
    for start, symbol in sorted(symbols.items()):
        if not (chords and chords[-1].symbol == symbol and round(start * QUARTER) in restated):
            chords.append(Chord(symbol, start))
    return chords


def _sections(
    played: Sequence[PlayedBar], times: Sequence[float], notes: Sequence[Note], own: Mapping[str, str]
) -> list[Section]:
    """Each label names the line that starts nearest to it, since an upbeat may come first.

    One of our `own` names the line of the next note.
    """
    starts = [notes[at].start for at in first_notes(notes)]
    names: dict[int, str] = {}
    for step, time in zip(played, times, strict=True):
        if step.starts_verse:
            names[bisect_left(starts, time)] = "verse"
        for start, label in step.bar.labels:
            if label in own:
                following = bisect_left(notes, snap(time + start), key=lambda note: note.start)
                names[notes[min(following, len(notes) - 1)].line] = own[label]
                continue
            name = section_name(_AROUND_NAME.sub("", label[:40]))
            after = bisect_left(starts, time + start)
            near = [line for line in (after - 1, after) if 0 <= line < len(starts)]
            if name in _SECTIONS:
                names[min(near, key=lambda line: abs(starts[line] - time - start))] = name
    return [Section(name, line) for line, name in sorted(names.items()) if line < len(starts)]
