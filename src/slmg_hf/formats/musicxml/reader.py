"""MusicXML to a Song: the parts of a score, and the melody among the voices of each."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element

from slmg_hf.errors import SlmgError
from slmg_hf.formats.musicxml.credits import find_credits
from slmg_hf.formats.musicxml.document import parse
from slmg_hf.formats.musicxml.part import PartReader
from slmg_hf.formats.notation.score import Bar, Score, Voice, WrittenNote, check_written
from slmg_hf.formats.notation.song_reading import perform, to_reading
from slmg_hf.formats.reading import MAX_VOICES, Reading, check_limit
from slmg_hf.song import bar_length

EXTRAS_FIELD = "slmg"
_DEFAULT_TITLE = re.compile(r"^(Untitled score|Title|Music21 Fragment)$|\.(mxl|xml|musicxml|mscz|mid)$")
_SAME_RHYTHM = 0.85  # the share of a voice's syllables that another must strike, to be singing them too

Notes = dict[int, list[WrittenNote]]  # by the bar's index


def read(data: bytes, track: str | None = None) -> list[Reading]:
    """The song in a MusicXML file, zipped or not. `track` is a part's name, or its number from 1."""
    root = parse(data)
    extras = root.findtext(f"identification/miscellaneous/miscellaneous-field[@name='{EXTRAS_FIELD}']", "")
    parts = {name: PartReader(measures, bool(extras)) for name, measures in _measures(root).items()}
    bar_count = max((len(part.bars) for part in parts.values()), default=0)
    check_written(bar_count * sum(max(1, len(part.voices)) for part in parts.values()))
    marks = _shared_marks(list(parts.values()), bar_count)
    names = {entry.get("id"): entry.findtext("part-name", "").strip() for entry in root.iter("score-part")}
    melodies, others = [], []
    for identifier, part in parts.items():
        name = names.get(identifier) or identifier
        lead, notes = _melody(part)
        spoken = [f"left out {part.unpitched_syllables} of the syllables, whose notes have no pitch"]
        melodies.append(
            Voice(name, identifier, _bars(marks, part, notes), spoken * bool(part.unpitched_syllables))
        )
        others += [
            Voice(f"{name} voice {voice}", "", _bars(marks, part, notes))
            for voice, notes in part.voices.items()
            if voice != lead
        ]
    swing = not extras and any(part.swing for part in parts.values())
    score = Score(
        _title(root), melodies + others, "part", extras=extras, credits=find_credits(root), swing=swing
    )
    if unread := sum(part.unread_chords for part in parts.values()):
        score.notices.append(f"left out {unread} of the chord symbols, which name no root")
    return [to_reading(perform(score, track))]


def _measures(root: Element) -> dict[str, list[Element]]:
    """For each part, the elements that hold its music, bar by bar."""
    measures: dict[str, list[Element]] = {}
    if root.tag == "score-partwise":
        for at, part in enumerate(root.findall("part"), start=1):
            identifier = part.get("id", "")
            measures[f"#{at}" if identifier in measures else identifier] = part.findall("measure")
    elif root.tag == "score-timewise":
        for part in root.iterfind("measure/part"):
            measures.setdefault(part.get("id", ""), []).append(part)
    else:
        raise SlmgError(f"is XML, but not a MusicXML score: its root is <{root.tag[:40]}>")
    check_limit(len(measures), MAX_VOICES, "parts")
    return measures


def _title(root: Element) -> str:
    printed = (
        c.findtext("credit-words") for c in root.findall("credit") if c.findtext("credit-type") == "title"
    )
    titles = (root.findtext("movement-title"), root.findtext("work/work-title"), *printed)
    stripped = [title.strip() for title in titles if title and title.strip()]
    return min(stripped, key=lambda title: bool(_DEFAULT_TITLE.search(title)), default="")


def _shared_marks(parts: list[PartReader], bar_count: int) -> list[Bar]:
    """The marks of all parts together: a score shows endings, tempo and chords on one staff only."""
    marks = [Bar() for _ in range(bar_count)]
    for part in parts:
        for shared, bar in zip(marks, part.bars, strict=False):
            shared.meter = shared.meter or bar.meter
            shared.tempo = shared.tempo or bar.tempo
            shared.chords = shared.chords or bar.chords
            shared.labels += bar.labels
            shared.starts_repeat |= bar.starts_repeat
            shared.times = shared.times or bar.times
            shared.ending = shared.ending or bar.ending
            shared.repeats_after_jump |= bar.repeats_after_jump
            shared.signs |= bar.signs
            shared.details |= bar.details
    for at, shared in enumerate(marks):
        # A resting part may have a full bar's rest against the upbeat of the others.
        lengths = [(part.has_notes_in(at), part.bars[at].length) for part in parts if at < len(part.bars)]
        shared.length = max(lengths)[1]
        if not shared.length and shared.meter:  # an empty measure is a bar's rest
            shared.length = bar_length(shared.meter)
    return marks


def _bars(marks: list[Bar], part: PartReader, notes: Notes) -> list[Bar]:
    return [
        replace(shared, key=own.key, notes=sorted(notes.get(at, ()), key=lambda note: note.start))
        for at, (shared, own) in enumerate(zip(marks, part.bars, strict=False))
    ]


def _onsets(notes: Notes, sung_only: bool) -> set[tuple[int, float]]:
    return {(at, round(n.start, 3)) for at, bar in notes.items() for n in bar if n.lyrics or not sung_only}


def _melody(part: PartReader) -> tuple[str, Notes]:
    """The part's leading voice, and its notes with the words that other voices on its staff carry for it."""
    voices = sorted(part.voices, key=lambda voice: (part.staves[voice], len(voice), voice))
    if not voices:
        return "", {}
    syllables = {voice: _onsets(part.voices[voice], sung_only=True) for voice in voices}
    wordiest = max(voices, key=lambda voice: len(syllables[voice]))
    staff = [voice for voice in voices if part.staves[voice] == part.staves[wordiest]]
    shared = syllables[wordiest] & _onsets(part.voices[staff[0]], sung_only=False)
    lead = staff[0] if len(shared) >= _SAME_RHYTHM * len(syllables[wordiest]) else wordiest
    melody = {at: [replace(n, lyrics=dict(n.lyrics)) for n in bar] for at, bar in part.voices[lead].items()}
    for voice in staff:
        if voice != lead:
            for at, notes in part.voices[voice].items():
                _adopt_words(melody.setdefault(at, []), notes)
    return lead, melody


def _adopt_words(melody: list[WrittenNote], other: list[WrittenNote]) -> None:
    """Give a bar of the melody the rows of words that only another voice has, with any notes they need."""
    own_rows = {row for note in melody for row in note.lyrics}
    if not melody and any(note.lyrics for note in other):
        melody += other
        return
    by_onset = {round(note.start, 3): note for note in melody}
    for note in other:
        if lyrics := {row: syllable for row, syllable in note.lyrics.items() if row not in own_rows}:
            if same := by_onset.get(round(note.start, 3)):
                same.lyrics |= lyrics
            else:
                melody.append(replace(note, lyrics=lyrics, optional=True))
