"""Tables on the valence classifier, and on what it hears in songs without their words."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import compute
from tqdm import tqdm

from slmg_hf.corpus.segments import SEGMENT_SIZES
from slmg_hf.music.key import Key
from slmg_hf.research.evaluation.bench import Bench, together
from slmg_hf.research.evaluation.intervals import percentage
from slmg_hf.research.evaluation.prompts import listed
from slmg_hf.research.evaluation.segments import read_segments, sample
from slmg_hf.research.valence.emopia import read_emopia
from slmg_hf.research.valence.model import (
    HELD,
    PITCH,
    START,
    VELOCITY,
    SlmgForValenceClassification,
    played_notes,
)
from slmg_hf.song import Song
from slmg_hf.songwriting.pipeline import SongPipeline
from slmg_hf.tables import Table, share

_EVEN = 64  # MIDI's velocity for a note that has none


def _heard_high(judge: SlmgForValenceClassification, pieces: Sequence[np.ndarray]) -> np.ndarray:
    return np.array(judge.positive_probability(pieces)) > 0.5


def _even(notes: np.ndarray) -> np.ndarray:
    even = notes.copy()
    even[:, VELOCITY] = _EVEN
    return even


def _top_line(notes: np.ndarray) -> np.ndarray:
    """The notes that are the highest sounding when they are struck, each cut off by the next."""
    start, pitch = notes[:, START], notes[:, PITCH]
    sounding = (start <= start[:, None]) & (start[:, None] < start + notes[:, HELD])
    line = notes[~(sounding & (pitch > pitch[:, None])).any(1)]
    line[:-1, HELD] = np.minimum(line[:-1, HELD], np.diff(line[:, START]))
    return line


_REDUCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "As played": lambda notes: notes,
    "With even velocity": _even,
    "The top line": _top_line,
    "The top line, with even velocity": lambda notes: _even(_top_line(notes)),
}


def emopia(bench: Bench) -> Table:
    """The valence classifier on EMOPIA's test clips, as played and reduced towards a bare melody."""
    judge, clips, table = bench.valence_judge, read_emopia(bench.data / "emopia", "test"), Table()
    songs, truth = [clip.song for clip in clips], np.array([clip.positive for clip in clips])
    for name, reduced in _REDUCTIONS.items():
        high = _heard_high(judge, [reduced(clip.notes) for clip in clips])
        table[name] = {
            "Clips": len(clips),
            "Accuracy, %": percentage(high == truth, songs),
            "Heard as high, %": percentage(high, songs),
        }
    return table


def _melodies(segments: pa.Table) -> list[np.ndarray]:
    """Each segment's notes, at its tempo."""
    notes, lengths = compute.list_flatten(segments["notes"]), compute.list_value_length(segments["notes"])
    start, pitch, held = (
        compute.struct_field(notes, name).to_numpy() for name in ("start", "pitch", "duration")
    )
    beat = np.repeat(60 / segments["tempo"].to_numpy(), lengths)
    played = np.stack([start * beat, pitch, held * beat, np.full_like(beat, _EVEN)], 1, dtype=np.float32)
    return np.split(played, np.cumsum(lengths)[:-1])


def table_3_4(bench: Bench) -> Table:
    """The valence that the EMOPIA classifier hears in the corpus's melodies."""
    judge, table = bench.valence_judge, Table()
    for size in tqdm(SEGMENT_SIZES, "Valence", unit="length", leave=False, disable=None):
        segments = sample(read_segments(bench.corpus, size).filter(compute.field("has_melody")), bench.limit)
        if not len(segments):
            continue
        high = _heard_high(judge, _melodies(segments))
        songs, labels = (np.array(segments[column].to_pylist()) for column in ("group", "sentiment"))
        table[str(size)] = {
            "High valence": int(high.sum()),
            "Low valence": int((~high).sum()),
            "Total": len(segments),
            "High, %": percentage(high, songs),
        }
        for label in ("positive", "negative"):
            if (chosen := labels == label).any():
                table[str(size)][f"High under {label} words, %"] = percentage(high[chosen], songs[chosen])
    return table


def _in_other_mode(song: Song) -> np.ndarray:
    """The third, sixth and seventh degrees move by a semitone, in the melody and under it."""
    notes, key = played_notes(song), Key.parse(song.key)
    other, moves = Key.on(key.tonic, "major" if key.mode == "minor" else "minor"), np.zeros(12)
    moves[list(key.scale)] = (np.subtract(other.scale, key.scale) + 6) % 12 - 6
    notes[:, PITCH] += moves[notes[:, PITCH].astype(int) % 12]
    return notes


def _accompanied_like(song: Song, other: Song) -> np.ndarray:
    """The style decides which band plays."""
    return played_notes(replace(song, accompaniment=other.accompaniment, style=other.style))


# Each takes a song, and the one that was written from the same words in the other sentiment.
_CHANGES: dict[str, Callable[[Song, Song], np.ndarray]] = {
    "As arranged": lambda song, _: played_notes(song),
    "The melody alone": lambda song, _: played_notes(replace(song, accompaniment="none")),
    "In the other mode": lambda song, _: _in_other_mode(song),
    "At the other sentiment's tempo": lambda song, other: played_notes(replace(song, tempo=other.tempo)),
    "With the other sentiment's accompaniment": _accompanied_like,
}


def heard_as_asked(judge: SlmgForValenceClassification, pairs: Sequence[tuple[Song, Song]]) -> Table:
    """Each pair has a positive song and a negative one."""
    table = Table()
    for name, changed in _CHANGES.items():
        positive = _heard_high(judge, [changed(song, other) for song, other in pairs])
        negative = ~_heard_high(judge, [changed(song, other) for other, song in pairs])
        table[name] = {
            "Positive, %": share(positive.tolist()),
            "Negative, %": share(negative.tolist()),
            "Both, %": percentage([*positive, *negative], [*range(len(pairs))] * 2),
        }
    return table


def _happy_and_sad(write: SongPipeline, limit: int | None) -> list[tuple[Song, Song]]:
    phrases = tqdm(listed("phrases", limit), "Arranging", unit="pair", leave=False, disable=None)
    return [
        (write(phrase, sentiment="positive", seed=seed), write(phrase, sentiment="negative", seed=seed))
        for seed, phrase in enumerate(phrases)
    ]


def arranged(bench: Bench) -> Table:
    """Songs that the valence classifier hears as asked, without their words: as arranged, and changed."""
    return together(
        {
            name: heard_as_asked(bench.valence_judge, _happy_and_sad(model.write, bench.limit))
            for name, model in bench.models.items()
        }
    )
