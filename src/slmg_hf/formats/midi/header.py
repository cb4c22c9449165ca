"""What a MIDI file says of the whole song: title, key, metre and tempo."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

from slmg_hf.formats.midi.conventions import DRUM_CHANNEL
from slmg_hf.formats.midi.events import Events, MidiNote, Voice, decode_or_skip
from slmg_hf.music.key import Key, key_scores
from slmg_hf.song import bar_length

T = TypeVar("T")
Clock = Callable[[float], float]  # from a time in the file to the time in the song, both in quarter notes

_NO_TITLE = re.compile(
    r"(?i)(?:control|master|tempo|conductor|new|midi|soft)? ?(?:track|map|karaoke)? ?\d*"
    r"|(?:inst|instrument|(?:grand )?piano|melody|vocals?|voice) ?\d*|untitled.*|words|.*\.mid"
)
_DEFAULT_TEMPO = 500_000  # microseconds in a quarter note
_FIRST_TEXTS, _MOST_NOTES = 50, 2000  # of a track: those searched for a title, and those weighed for a key
_DEFAULT_KEY_BONUS, _WRITTEN_MODE_BONUS = 0.1, 0.1  # in the units of `key_scores`
_STRAY_NOTES = 0.03  # the share of notes by which the written key may fit worse than the best, and be kept
EARLY = 0.1  # quarter notes by which a player may come before the beat


def find_title(events: Events) -> str:
    for (_, kind), timed in events.texts.items():
        for _, text in timed[:_FIRST_TEXTS] if kind != "marker" else ():
            if match := re.match(rb"@T(.*\S)|(?:\{@\w+\})?\{#(?i:title)=([^}]+)", text):
                return decode_or_skip([match[1] or match[2]])[0].strip()
    # The first track's name is the song's, unless that track is one part among others.
    is_part = any(voice.track == 0 for voice in events.voices) and events.voices[-1].track > 0
    name = "" if is_part or len(set(events.names.get(0, ()))) > 1 else events.name(0)
    return "" if _NO_TITLE.fullmatch(name) else name


def _prevailing(changes: Sequence[tuple[int, T]], ticks: Sequence[int], default: T) -> tuple[int, T, int]:
    """The value that holds for the most notes, the tick at which it first does, and how many others do."""
    changes = changes or [(0, default)]
    times = [tick for tick, _ in changes]
    held = [changes[max(0, bisect_right(times, tick) - 1)] for tick in ticks]
    counts = Counter(value for _, value in held)
    best = counts.most_common(1)[0][0]
    return next(tick for tick, value in held if value == best), best, len(counts) - 1


def beats_a_minute(microseconds: int) -> float:
    """The shortest decimal that a sequencer would store as this length of a beat."""
    exact = min(1000, max(4, 6e7 / microseconds))
    return next((near for n in range(6) if abs(6e7 / (near := round(exact, n)) - microseconds) < 1), exact)


def find_tempo(events: Events, ticks: Sequence[int], notices: list[str]) -> float:
    _, microseconds, others = _prevailing(events.tempos, ticks, _DEFAULT_TEMPO)
    tempo = beats_a_minute(microseconds)
    notices += [f"left out changes of tempo, and kept the commonest, {tempo:.0f}"] * bool(others)
    return tempo


def find_meter(events: Events, ticks: Sequence[int], notices: list[str]) -> tuple[tuple[int, int], Clock]:
    """The metre, and a clock that puts the file's bar lines on the song's.

    It waits for a bar line whenever the metre comes back, as after a short first bar or a bar in another.
    """
    since, meter, others = _prevailing(events.meters, ticks, (4, 4))
    notices += [f"left out changes of metre, and kept the commonest, {meter[0]}/{meter[1]}"] * bool(others)
    returns = [
        tick for (_, old), (tick, new) in pairwise(events.meters) if old != new == meter and tick > since
    ]
    times = [round(tick / events.resolution * 8) / 8 for tick in (since, *returns)]
    delays = [0.0]
    for time in times:
        delays.append(delays[-1] + -(time + delays[-1]) % bar_length(meter))
    return meter, lambda time: time + delays[max(1, bisect_right(times, time + EARLY))]


def _notes_for_key(events: Events, melody: Voice) -> list[MidiNote]:
    """The melody counts twice, and so does the bass of the last chord, which is most often the tonic."""
    pitched = [voice for voice in events.voices if voice.channel != DRUM_CHANNEL or voice is melody]
    notes = [note for voice in pitched for note in voice.notes[:_MOST_NOTES]]
    end = max(note.end for note in notes) - events.resolution / 4
    bass = min((note for note in notes if note.end >= end), key=lambda note: note.pitch)
    return [*notes, *melody.notes[:_MOST_NOTES], bass]


def choose_key(events: Events, voice: Voice, ticks: Sequence[int], notices: list[str]) -> Key:
    """The written key, where the notes bear it out. C major is what a DAW writes when nobody chose."""
    changes = events.keys.get(voice.track) or next(iter(events.keys.values()), [])
    _, written, others = _prevailing(changes, ticks, Key())
    notes = _notes_for_key(events, voice)
    pitches = [note.pitch for note in notes]
    scores = key_scores(pitches, [max(1, note.end - note.start) for note in notes])
    scores[Key()] += _DEFAULT_KEY_BONUS * (written == Key())
    key = max(scores, key=scores.__getitem__)
    classes = Counter(pitch % 12 for pitch in pitches)

    def share(key: Key) -> float:
        return sum(classes[step] for step in key.scale) / len(pitches)

    if written != Key() and share(written) >= share(key) - _STRAY_NOTES:
        relative = Key(written.fifths, "minor")  # many programs write only the sharps or flats
        gain = scores[Key.on(relative.tonic, "minor")] - scores[Key.on(written.tonic, written.mode)]
        key = relative if gain > _WRITTEN_MODE_BONUS else written
    if others:
        notices.append(f"left out changes of key, and kept {key}")
    elif changes and key != written:
        notices.append(f"the file says {written}, but its notes are in {key}")
    return key
