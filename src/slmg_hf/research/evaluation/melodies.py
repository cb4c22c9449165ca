"""Tables on the melodies that the composer writes, beside real ones."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from slmg_hf.composing.plan import Melody
from slmg_hf.composing.planning import plan_song
from slmg_hf.copy_filter import distinctive_runs
from slmg_hf.corpus.dataset import read_rows, song_of
from slmg_hf.lyrics.outline import outline_song
from slmg_hf.music.steps import Step
from slmg_hf.request import Request, SearchSettings
from slmg_hf.research.evaluation import melody_measures
from slmg_hf.research.evaluation.bench import Bench, NothingToMeasureError
from slmg_hf.research.evaluation.histograms import (
    Histograms,
    divergence,
    histograms_of,
    melody_from,
    melody_of,
)
from slmg_hf.research.evaluation.intervals import mean, pooled_percentage
from slmg_hf.research.evaluation.lyrics import whole_lines
from slmg_hf.song import Song
from slmg_hf.tables import Cell, Table, by_row, share
from slmg_hf.text.sheet import Sheet, read_sheet
from slmg_hf.training.data import NOTATED_FOLDERS, barred_songs

_SAMPLES, _LENGTH, _LYRICS = 1000, 25, 50
_STEP_SIZES = {"0": range(1), "1-2": range(1, 3), "3-7": range(3, 8), "over 7": range(8, 128)}  # semitones


def _with_melodies(bench: Bench, split: str) -> list[Song]:
    return [song_of(row) for row in read_rows(bench.corpus, "songs", split) if row["has_melody"]]


def _of(bench: Bench, column: str, model: str) -> str:
    return f"{column}: {model}" if len(bench.models) > 1 else column


def _by_class(melodies: Sequence[np.ndarray], source: str) -> Histograms:
    """Each melody counts as a song of its own."""
    folded = [np.column_stack([each[:, 0] % 12, each[:, 1:]]) for each in melodies]
    return histograms_of(folded, [f"{source} {at}" for at in range(len(folded))])


def distributions(bench: Bench) -> Table:
    """Jensen-Shannon divergence in bits from the test songs: of plain samples, and of training excerpts."""
    count, rng = bench.limit or _SAMPLES, random.Random(0)
    chosen = rng.choices(
        [song for song in _with_melodies(bench, "train") if len(song.notes) > _LENGTH], k=count
    )
    excerpts, outlines, columns = [], [], {}
    for seed, song in enumerate(chosen):
        start = rng.randrange(len(song.notes) - _LENGTH)
        excerpts.append(melody_of(song)[start : start + _LENGTH - 1])
        request = Request(syllables=_LENGTH, rhyme="none", key=song.key, seed=seed)
        outlines.append((outline_song("", request, rng), request))
    for name, model in bench.models.items():
        lexicon = model.write.bundle.lexicon
        plans = [replace(plan_song(*each, lexicon), has_bars=False) for each in outlines]
        drafts = model.write.model.search(plans, SearchSettings(b1=1, b2=1, b3=1, rules=False)).drafts
        samples = [melody_from(_steps(each.melody)) for each in drafts]
        columns[_of(bench, f"{count} samples", name)] = _by_class(samples, "sample")
    columns[f"{count} real excerpts"] = _by_class(excerpts, "excerpt")
    real = _by_class(list(map(melody_of, _with_melodies(bench, "test"))), "test")
    return {
        row: {column: divergence(each[name], real[name]) for column, each in columns.items()}
        for row, name in zip(("Pitch class", "Duration", "Rest"), real, strict=True)
    }


def _steps(melody: Melody) -> list[Step]:
    """Of a melody in free rhythm, which has one note on each syllable."""
    gaps = np.diff(melody.onsets[:, 0], prepend=melody.onsets[0, 0])
    return list(map(Step, gaps.tolist(), melody.rests.tolist(), melody.pitches[:, 0].tolist()))


def _quartiles(values: Iterable[float], scale: float = 1) -> str:
    return " / ".join(f"{scale * each:.3g}" for each in np.percentile(list(values), [25, 50, 75]))


def measures(songs: Sequence[Song]) -> dict[str, Cell]:
    if not songs:
        return {"Songs": 0}
    ranges, steps = list(map(melody_measures.pitch_range, songs)), list(map(melody_measures.steps, songs))
    return {
        "Songs": len(songs),
        "Stress on the stronger beat, %": pooled_percentage(
            list(map(melody_measures.stresses_on_strong_beats, songs))
        ),
        "Repeated motifs, %, quartiles": _quartiles(map(melody_measures.repeated_motifs, songs), 100),
        "A line's last note, in ordinary notes, quartiles": _quartiles(
            map(melody_measures.last_note_length, songs)
        ),
        "Ends on the tonic, %": share(list(map(melody_measures.ends_on_tonic, songs))),
        "Chord tones, %": pooled_percentage(list(map(melody_measures.chord_tones, songs))),
        **{
            f"Steps of {name} semitones, %": pooled_percentage(
                [[abs(each) in sizes for each in own] for own in steps]
            )
            for name, sizes in _STEP_SIZES.items()
        },
        "Commonest gap, %": mean([100 * melody_measures.commonest_gap_share(song) for song in songs]),
        "Range in semitones, least to most": f"{min(ranges)} to {max(ranges)}",
    }


def _with_chorus(lines: Sequence[str]) -> Sheet:
    rows = ["[Verse]", *lines[:4], "[Chorus]", *lines[4:8], "[Verse]", *lines[8:12], "[Chorus]"]
    return read_sheet("\n".join(rows))


def whole_songs(bench: Bench) -> Table:
    """Test lyrics set as verse, chorus, verse, chorus, beside the test lead sheets and hymns."""
    lyrics = [
        _with_chorus(lines)
        for lines in map(whole_lines, read_rows(bench.corpus, "songs", "test"))
        if len(lines) >= 12
    ][: bench.limit or _LYRICS]
    if not lyrics:
        raise NothingToMeasureError(f"{bench.corpus}: has no test song of 12 different lines")
    real = [
        each.song for each in barred_songs(bench.corpus, bench.data)["test"] if each.source in NOTATED_FOLDERS
    ]
    columns = {}
    for mode, sentiment in (("major", "positive"), ("minor", "negative")):
        for name, model in bench.models.items():
            numbered = enumerate(tqdm(lyrics, f"{name}: {mode}", unit="song", leave=False, disable=None))
            pairs = [
                model.write.melody(each, sentiment=sentiment, seed=2 * at, count=2) for at, each in numbered
            ]
            differ = share(
                [melody_measures.steps(one) != melody_measures.steps(other) for one, other in pairs]
            )
            columns[_of(bench, mode, name)] = measures([one for one, _ in pairs]) | {
                "Two seeds give two tunes, %": differ
            }
        columns[f"real {mode}"] = measures([song for song in real if song.key.endswith(mode)])
    return by_row(columns)


def shared_runs(bench: Bench) -> Table:
    """Validation songs that share a distinctive run of notes with a training song, in any key."""
    train, unseen = _with_melodies(bench, "train"), _with_melodies(bench, "validation")[: bench.limit]
    shares: dict[str, Cell] = {}
    for length in (12, 14, 16, 18, 20):
        known = {tuple(run) for song in train for run in distinctive_runs(song, length)}
        shares[f"{length} notes"] = share(
            [not known.isdisjoint(map(tuple, distinctive_runs(song, length))) for song in unseen]
        )
    return {"Songs, %": shares}
