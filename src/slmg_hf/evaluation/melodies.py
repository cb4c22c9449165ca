"""Tables on the melodies that the composer writes, beside real ones."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import numpy as np
from scipy.spatial.distance import jensenshannon

from slmg_hf.corpus.dataset import read_rows, song_of
from slmg_hf.decoding.copy_filter import distinctive_runs
from slmg_hf.decoding.outline import outline_song
from slmg_hf.decoding.planning import plan_song
from slmg_hf.decoding.request import Request, SearchSettings
from slmg_hf.evaluation import tunes
from slmg_hf.evaluation.bench import Bench, Table
from slmg_hf.music.steps import Step, to_steps
from slmg_hf.song import Song
from slmg_hf.training.data import NOTATED_FOLDERS, notated_songs

_SAMPLES, _LENGTH, _LYRICS = 1000, 25, 50


def _counts(tunes: Iterable[Sequence[Step]]) -> dict[str, Counter[int]]:
    pairs = [pair for tune in tunes for pair in pairwise(tune)]
    return {
        "Pitch class": Counter(note.pitch % 12 for note, _ in pairs),
        "Duration": Counter(after.gap - after.rest for _, after in pairs),
        "Rest": Counter(after.rest for _, after in pairs),
    }


def _divergence(first: Counter[int], second: Counter[int]) -> float:
    return float(
        jensenshannon(*([each[value] for value in first | second] for each in (first, second)), base=2) ** 2
    )


def distributions(bench: Bench) -> Table:
    """Jensen-Shannon divergence in bits from the test songs: of plain samples, and of training excerpts."""
    count, rng, model = bench.limit or _SAMPLES, random.Random(0), bench.write.model
    train, test = (
        [song_of(row) for row in read_rows(bench.corpus, "songs", split) if row["has_melody"]]
        for split in ("train", "test")
    )
    chosen, excerpts, plans = (
        rng.choices([song for song in train if len(song.notes) > _LENGTH], k=count),
        [],
        [],
    )
    for seed, song in enumerate(chosen):
        start = rng.randrange(len(song.notes) - _LENGTH)
        excerpts.append(to_steps(song, has_bars=False)[0][start : start + _LENGTH])
        request = Request(syllables=_LENGTH, rhyme="none", key=song.key, seed=seed)
        plans.append(
            replace(
                plan_song(outline_song("", request, rng), request, bench.write.companions.lexicon),
                has_bars=False,
            )
        )
    drafts = model.search(plans, SearchSettings(b1=1, b2=1, b3=1, rules=False)).drafts
    samples = [
        list(map(Step, each.gaps.tolist(), each.rests.tolist(), each.pitches.tolist())) for each in drafts
    ]
    real = _counts(to_steps(song, has_bars=False)[0] for song in test)
    columns = {f"{count} samples": _counts(samples), f"{count} real excerpts": _counts(excerpts)}
    return {
        name: {column: _divergence(counts[name], real[name]) for column, counts in columns.items()}
        for name in real
    }


def _quartiles(values: Iterable[float], scale: float = 1) -> str:
    return " / ".join(f"{scale * each:.3g}" for each in np.percentile(list(values), [25, 50, 75]))


def measures(songs: Sequence[Song]) -> dict[str, float | str]:
    sizes = np.abs([step for song in songs for step in tunes.steps(song)])
    harmonised = [each for song in songs for each in tunes.chord_tones(song)]
    ranges = [tunes.pitch_range(song) for song in songs]
    return {
        "Songs": len(songs),
        "Stress on the stronger beat, %": 100
        * fmean(each for song in songs for each in tunes.stresses_on_strong_beats(song)),
        "Repeated motifs, %, quartiles": _quartiles(map(tunes.repeated_motifs, songs), 100),
        "A line's last note, in ordinary notes, quartiles": _quartiles(map(tunes.last_note_length, songs)),
        "Ends on the tonic, %": 100 * fmean(map(tunes.ends_on_tonic, songs)),
        "Chord tones, %": 100 * fmean(harmonised) if harmonised else "",
        "Steps of 0 / 1-2 / 3-7 / over 7, %": " / ".join(
            f"{100 * n / len(sizes):.0f}" for n in np.histogram(sizes, [0, 1, 3, 8, 128])[0]
        ),
        "Commonest gap, %": 100 * fmean(map(tunes.commonest_gap_share, songs)),
        "Range in semitones, least to most": f"{min(ranges)} to {max(ranges)}",
    }


def whole_songs(bench: Bench) -> Table:
    """Test lyrics set as verse, chorus, verse, chorus, beside the test lead sheets and hymns."""
    lyrics = []
    for row in read_rows(bench.corpus, "songs", "test"):
        lines = list(
            dict.fromkeys(
                line for at, line in enumerate(row["lyrics"].split("\n")) if at not in row["broken_lines"]
            )
        )
        if len(lines) >= 12:
            lyrics.append(
                "\n".join(
                    ["[Verse]", *lines[:4], "[Chorus]", *lines[4:8], "[Verse]", *lines[8:12], "[Chorus]"]
                )
            )
    real = [song for source in NOTATED_FOLDERS for _, song in notated_songs(bench.data, source)["test"]]
    columns = {}
    for mode, sentiment in (("major", "positive"), ("minor", "negative")):
        pairs = [
            bench.write.melody(text, sentiment=sentiment, seed=2 * at, count=2)
            for at, text in enumerate(lyrics[: bench.limit or _LYRICS])
        ]
        differ = {
            "Two seeds give two tunes, %": 100
            * fmean(tunes.steps(one) != tunes.steps(other) for one, other in pairs)
        }
        columns[mode] = measures([one for one, _ in pairs]) | differ
        columns[f"real {mode}"] = measures([song for song in real if song.key.endswith(mode)])
    return {row: {name: column.get(row, "") for name, column in columns.items()} for row in columns["major"]}


def shared_runs(bench: Bench) -> Table:
    """Validation songs that share a distinctive run of notes with a training song, in any key."""
    train, unseen = (
        [song_of(row) for row in read_rows(bench.corpus, "songs", split) if row["has_melody"]][: bench.limit]
        for split in ("train", "validation")
    )
    shares: dict[str, float | str] = {}
    for length in (12, 14, 16, 18, 20):
        known = {tuple(run) for song in train for run in distinctive_runs(song, length)}
        shares[f"{length} notes"] = 100 * fmean(
            not known.isdisjoint(map(tuple, distinctive_runs(song, length))) for song in unseen
        )
    return {"Songs, %": shares}
