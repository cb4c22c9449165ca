"""The chord symbols and section names among a MIDI file's texts and markers."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from slmg_hf.formats.lines import first_notes
from slmg_hf.formats.midi.conventions import INTRO_MARKER, SWING_MARKER
from slmg_hf.formats.midi.events import Events, decode_or_skip
from slmg_hf.music.chords import find_chord, may_be_text
from slmg_hf.song import Note, Section
from slmg_hf.text.headings import section_name

LONGEST_CHORD = 30  # characters
_SAMPLE, _MOSTLY = 50, 0.8  # a track's first texts, and the share of them that are chords in a chord track
_LONGEST_UPBEAT = 0.75  # of a bar


def _chord(text: str) -> str | None:
    chord = find_chord(text.strip("%[]() ")) if len(text) < LONGEST_CHORD else None
    return str(chord) if chord else None


def _is_remark(text: str) -> bool:
    """Such as a credit or a karaoke heading, which share a track with the chords once tracks are merged."""
    return (
        text.startswith("@") or text in (INTRO_MARKER, SWING_MARKER) or bool(re.search(r": | by |^By ", text))
    )


def is_chord_track(events: Events, track: int, texts: Sequence[str]) -> bool:
    """Whether texts are chord symbols. Bare letters alone may be rehearsal marks."""
    texts = [
        text for text in texts[:_SAMPLE] if text.strip() and not section_name(text) and not _is_remark(text)
    ]
    chords = [text.strip() for text in texts if _chord(text)]
    is_named = "chord" in events.name(track).lower()
    telling = is_named or not all(map(may_be_text, chords))
    return telling and len(chords) >= _MOSTLY * len(texts) > 0


def find_chords(events: Events) -> list[tuple[float, str]]:
    """The longest series of symbols: events of their own, or "%Am" or "[Am]" among the words."""
    found: list[list[tuple[float, str]]] = [[]]
    for (track, kind), timed in events.texts.items():
        texts = decode_or_skip([text for _, text in timed])
        if kind == "lyrics" or not is_chord_track(events, track, texts):
            matches = (re.match(r"%([A-G]\S*)\s*$|\W{0,3}\[([A-G][^\]]*)\]", text) for text in texts)
            texts = [match[1] or match[2] if match and kind != "marker" else "" for match in matches]
        symbols = {text: _chord(text) for text in set(texts) if text}
        at = {
            tick: symbol
            for (tick, _), text in zip(timed, texts, strict=True)
            if (symbol := symbols.get(text))
        }
        found.append([(tick / events.resolution, symbol) for tick, symbol in at.items()])
    return max(found, key=len)


def find_markers(events: Events) -> list[tuple[float, str]]:
    """The markers that name a section."""
    timed = sorted(each for (_, kind), texts in events.texts.items() if kind == "marker" for each in texts)
    names = map(section_name, decode_or_skip([text[:50] for _, text in timed]))
    return [(tick / events.resolution, name) for (tick, _), name in zip(timed, names, strict=True) if name]


def has_marker(events: Events, name: str) -> bool:
    markers = (text for (_, kind), timed in events.texts.items() if kind == "marker" for _, text in timed)
    return name.encode() in markers


def to_sections(markers: Sequence[tuple[float, str]], notes: Sequence[Note], bar: float) -> list[Section]:
    """A marker stands on a bar line, so its section's first line may begin with an upbeat before it."""
    starts = [notes[at].start for at in first_notes(notes)]
    names = {bisect_right(starts, time - _LONGEST_UPBEAT * bar): name for time, name in markers}
    return [Section(name, line) for line, name in names.items() if line < len(starts)]
