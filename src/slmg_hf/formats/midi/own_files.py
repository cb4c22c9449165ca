"""Reading a file that this package wrote, exactly: nothing is chosen, quantised or tidied."""

from collections.abc import Mapping
from dataclasses import replace

from slmg_hf.formats.extras import Extras
from slmg_hf.formats.midi.conventions import (
    CHORD_TRACK,
    GUARD,
    INTRO_MARKER,
    RESOLUTION,
    SWING_MARKER,
    melody_checksum,
)
from slmg_hf.formats.midi.events import Events, Voice
from slmg_hf.formats.midi.header import beats_a_minute
from slmg_hf.formats.midi.spelling import LATIN_TAG, from_latin, is_utf8, plain
from slmg_hf.formats.reading import Sung
from slmg_hf.formats.words import to_notes
from slmg_hf.song import Chord, Section, Song


def _written_spans(voice: Voice, extras: Extras) -> list[tuple[int, int]]:
    """Each note's first and last tick, as it was before the band delayed and swung it."""
    if extras.even_ticks:
        return list(zip(extras.even_ticks[::2], extras.even_ticks[1::2], strict=False))
    return [(start - extras.lead_in, end - extras.lead_in) for start, end, _ in voice.notes]


def _is_karaoke(events: Events) -> bool:
    return (events.voices[0].track, "lyrics") not in events.texts


def sung_events(events: Events) -> list[tuple[int, bytes]]:
    """The tick and text of each syllable, found where our writer puts them."""
    if _is_karaoke(events):
        timed = [(tick, text) for tick, text in events.texts.get((1, "text"), []) if text[:1] != b"@"]
        return timed if is_utf8(b"\n".join(text for _, text in timed)) else from_latin(timed)
    marks = (b"\r", b"\n", LATIN_TAG.encode())
    return [
        (tick, text) for tick, text in events.texts[events.voices[0].track, "lyrics"] if text not in marks
    ]


def _as_typed(song: Song, spellings: Mapping[str, str]) -> Song:
    """A title or a section that was renamed elsewhere keeps its new name."""

    def typed(place: str, shown: str) -> str:
        return spellings[place] if place in spellings and plain(spellings[place]) == shown else shown

    return replace(
        song,
        title=typed("title", song.title),
        sections=[
            replace(each, name=typed(f"section {at}", each.name)) for at, each in enumerate(song.sections)
        ],
    )


def _sung(
    events: Events, extras: Extras, texts: Mapping[int, str], spans: list[tuple[int, int]]
) -> list[Sung]:
    """A karaoke file has a mark before each word, and any other a space after it. `texts` are by tick."""
    sung, line_starts, word_ended = [], set(extras.lines), True
    is_karaoke = _is_karaoke(events)
    for at, ((tick, _, pitch), (start, end)) in enumerate(zip(events.voices[0].notes, spans, strict=True)):
        text = texts.get(tick, "")
        syllable = text.lstrip(" /\\") if is_karaoke else text.rstrip(" \r\n")
        starts_word = syllable != text if is_karaoke else word_ended
        word_ended = syllable != text if text else word_ended
        syllable = extras.spellings.get(f"note {at}", syllable.removeprefix(GUARD).removesuffix(GUARD))
        time, duration = start / RESOLUTION, (end - start) / RESOLUTION
        sung.append(Sung(syllable, pitch, time, duration, starts_word, at in line_starts))
    return sung


def read_own_file(events: Events) -> Song | None:
    """The song, or None if the file is not ours, or has been edited since."""
    extras, voice = events.extras, events.voices[0]
    words = sung_events(events)
    if not extras or extras.checksum != melody_checksum(voice.notes, (text for _, text in words)):
        return None
    if (
        events.resolution != RESOLUTION
        or voice.track == 0  # the tracks have been merged
        or not len(events.keys[0]) == len(events.meters) == len(events.tempos) == 1
    ):
        return None
    try:
        texts = {tick: text.decode() for tick, text in words}
        title = b"".join(events.names[0][:1]).decode()
        markers = [(tick, text.decode()) for tick, text in events.texts.get((0, "marker"), ())]
        chords = [
            Chord(text.decode(), (tick - extras.lead_in) / RESOLUTION)
            for (track, _), timed in events.texts.items()
            if track > voice.track and events.name(track) == CHORD_TRACK
            for tick, text in timed
        ]
    except UnicodeDecodeError:
        return None
    spans = _written_spans(voice, extras)
    if len(spans) != len(voice.notes) or min([spans[0][0], *(chord.start for chord in chords)]) < 0:
        return None
    notes = to_notes(_sung(events, extras, texts, spans), infer_lines=False, verbatim=True)
    lines = {played.start: note.line for played, note in zip(voice.notes, notes, strict=True)}
    for name, is_ours in ((INTRO_MARKER, extras.lead_in), (SWING_MARKER, extras.even_ticks)):
        if is_ours and (0, name) in markers:
            markers.remove((0, name))
    song = Song(
        notes,
        title=title,
        key=str(events.keys[0][0][1]),
        meter=events.meters[0][1],
        tempo=beats_a_minute(events.tempos[0][1]),
        chords=chords,
        sections=[Section(name, lines[tick]) for tick, name in markers if tick in lines],
    )
    return extras.restore(_as_typed(song, extras.spellings), is_edited=False)
