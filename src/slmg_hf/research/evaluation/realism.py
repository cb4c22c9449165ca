"""Our settings of real songs' words, beside the real ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from tqdm import tqdm

from slmg_hf.corpus.tunes import Tune
from slmg_hf.research.evaluation import intervals, melody_measures
from slmg_hf.research.evaluation.bench import NothingToMeasureError
from slmg_hf.research.evaluation.chords import coloured_beats, comes_round
from slmg_hf.research.evaluation.melody_features import felt_stresses, is_off_beat, melody_features
from slmg_hf.research.evaluation.telling_apart import (
    feature_rows,
    logistic_regression,
    note_rows,
    sequence_model,
    told_apart,
)
from slmg_hf.song import Section, Song
from slmg_hf.tables import Cell, Table, by_row
from slmg_hf.text.sheet import read_sheet

if TYPE_CHECKING:
    from slmg_hf.research.evaluation.bench import Bench
    from slmg_hf.songwriting.pipeline import SongPipeline

_COLLECTIONS = {"pop": "billboard", "hymn": "hymns"}  # whose songs stand for each style that is compared
_METERS = ((4, 4), (3, 4))
_LINES = range(3, 11)  # of a stanza
_HALVINGS = 20  # of the real songs, for the figure of real against real


class Stanza(NamedTuple):
    song_id: str
    real: Song


def _stanzas_of(tune: Tune) -> Iterator[Song]:
    """Each verse and chorus that starts with new words. A hymn's verses share a tune, so it gives one."""
    lines, seen = tune.song.lines, set()
    sections = [*(tune.sections or [Section("verse", 0)]), Section("", len(lines))]
    for section, following in pairwise(sections[:2] if tune.collection == "hymns" else sections):
        own = lines[section.line : following.line]
        opening = "".join(note.syllable for line in own[:2] for note in line).lower()
        if section.name in ("verse", "chorus") and len(own) in _LINES and opening not in seen:
            seen.add(opening)
            word = own[0][0].word
            notes = [
                replace(note, line=note.line - section.line, word=note.word - word)
                for line in own
                for note in line
            ]
            yield replace(tune.song, notes=notes, sections=[Section(section.name, 0)], lyrics="")


def real_stanzas(held_out: Sequence[Tune], style: str, limit: int | None = None) -> list[Stanza]:
    """With a `limit`, every song gives one before any gives two."""
    found = [
        (turn, Stanza(tune.id, song))
        for tune in held_out
        if (tune.collection, tune.style) == (_COLLECTIONS[style], style)
        and tune.has_words
        and tune.meter in _METERS
        for turn, song in enumerate(_stanzas_of(tune))
    ]
    return [stanza for _, stanza in sorted(found, key=lambda each: each[0])][:limit]


def settings_of(stanzas: Sequence[Stanza], write: "SongPipeline", **options: Any) -> list[Song]:
    """The same words, in the same style, key and metre."""
    return [
        write.melody(
            read_sheet(f"[{real.sections[0].name}]\n{real.lyrics}"),
            style=real.style,
            key=real.key,
            meter="{}/{}".format(*real.meter),
            seed=seed,
            **options,
        )
        for seed, (_, real) in enumerate(tqdm(stanzas, "Setting", unit="stanza", disable=None))
    ]


def _pooled(trials: Sequence[Sequence[bool]], owners: Sequence[str]) -> Cell:
    songs = [owner for owner, each in zip(owners, trials, strict=True) for _ in each]
    return intervals.percentage([hit for each in trials for hit in each], songs)


def shares(songs: Sequence[Song], owners: Sequence[str]) -> dict[str, Cell]:
    trials = {
        "Melisma (% of notes)": [[not note.syllable for note in song.notes] for song in songs],
        "Off the beat (% of notes)": [[is_off_beat(note, song) for note in song.notes] for song in songs],
        "Stress on the strongest beat (% of words)": list(map(felt_stresses, songs)),
        "Coloured chords (% of beats)": list(map(coloured_beats, songs)),
        "Chords come round (% of stanzas)": [[comes_round(song)] for song in songs],
        "Ends on the tonic (% of stanzas)": [[melody_measures.ends_on_tonic(song)] for song in songs],
    }
    return {name: _pooled(each, owners) for name, each in trials.items()}


def against_real(stanzas: Sequence[Stanza], ours: Sequence[Song]) -> dict[str, Cell]:
    owners, songs = [stanza.song_id for stanza in stanzas], [*(stanza.real for stanza in stanzas), *ours]
    is_ours = [False] * len(stanzas) + [True] * len(ours)
    return {
        "Told apart by features (AUC)": told_apart(
            logistic_regression, feature_rows(songs), is_ours, owners * 2
        ),
        "Told apart by a sequence model (AUC)": told_apart(
            sequence_model, note_rows(songs), is_ours, owners * 2
        ),
    }


def real_against_real(stanzas: Sequence[Stanza]) -> Cell:
    """The mean AUC between random halves of the songs."""
    owners, rng = [stanza.song_id for stanza in stanzas], np.random.default_rng(0)
    rows, names = feature_rows([stanza.real for stanza in stanzas]), sorted(set(owners))
    halves = (rng.permutation(names)[::2] for _ in range(_HALVINGS))
    areas = [told_apart(logistic_regression, rows, np.isin(owners, half).tolist(), owners) for half in halves]
    return "" if "" in areas else fmean(area.value for area in areas)  # type: ignore[union-attr]


def _compared(bench: "Bench") -> Iterator[tuple[str, list[Stanza]]]:
    found = {
        style: stanzas for style in _COLLECTIONS if (stanzas := real_stanzas(bench.tunes, style, bench.limit))
    }
    if not found:
        raise NothingToMeasureError(
            f"the corpus has no pop song or hymn with words in its {bench.split} split"
        )
    yield from found.items()


def realism(bench: "Bench") -> Table:
    """Held-out songs' verses and choruses, and the same words as each model sets them in the same style.

    An AUC says how well a judge tells the two apart: 0.5 is chance. Under the real songs it is that between
    halves of them. The features are those of the table realism-features.
    """
    columns = {}
    for style, stanzas in _compared(bench):
        owners = [stanza.song_id for stanza in stanzas]
        columns[f"{style}: real"] = {
            "Songs": len(set(owners)),
            "Stanzas": len(stanzas),
            "Told apart by features (AUC)": real_against_real(stanzas),
            "Told apart by a sequence model (AUC)": "",
        } | shares([stanza.real for stanza in stanzas], owners)
        for name, model in bench.models.items():
            ours = _settings(bench, name, style, stanzas)
            columns[f"{style}: {name}"] = against_real(stanzas, ours) | shares(ours, owners)
            unruled = shares(settings_of(stanzas, model.write, rules=False), owners)
            columns[f"{style}: {name}"] |= {
                f"Rules off: {row.lower()}": cell
                for row, cell in unruled.items()
                if row.startswith(("Stress", "Ends"))
            }
    return by_row(columns)


def _settings(bench: "Bench", name: str, style: str, stanzas: Sequence[Stanza]) -> list[Song]:
    """Written once for both tables."""
    if (name, style) not in bench.tunes_for_real_words:
        bench.tunes_for_real_words[name, style] = settings_of(stanzas, bench.models[name].write)
    return bench.tunes_for_real_words[name, style]


def realism_features(bench: "Bench") -> Table:
    """The mean (deviation) of each feature by which the table realism tells our settings from real ones."""
    columns: dict[str, dict[str, Cell]] = {}
    for style, stanzas in _compared(bench):
        systems = {"real": [stanza.real for stanza in stanzas]}
        systems |= {name: _settings(bench, name, style, stanzas) for name in bench.models}
        for name, songs in systems.items():
            features = zip(melody_features(songs[0]), feature_rows(songs).T, strict=True)
            columns[f"{style}: {name}"] = {
                row: f"{each.mean():.2f} ({each.std():.2f})" for row, each in features
            }
    return by_row(columns)
