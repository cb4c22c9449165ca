"""The songs of a new study: written by models, or taken from folders and the corpus, then recorded alike."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from tqdm import tqdm

from slmg_hf import pipeline
from slmg_hf.checkpoints.names import public_name
from slmg_hf.corpus.dataset import song_of
from slmg_hf.errors import SlmgError
from slmg_hf.files import naming
from slmg_hf.render.audio import record
from slmg_hf.research.abc.pipeline import AbcPipeline
from slmg_hf.research.evaluation.prompts import listed
from slmg_hf.research.evaluation.segments import read_segments
from slmg_hf.research.study.design import Candidate, Design, deal
from slmg_hf.research.study.store import Piece
from slmg_hf.song import SENTIMENTS, Song
from slmg_hf.songwriting.pipeline import SongPipeline
from slmg_hf.training.user_songs import UserSongs, add_files

_CAPITALS = re.compile(r"^\W*\w|\bi\b", re.MULTILINE)  # a line's first letter, and "I"

logger = logging.getLogger(__name__)


def _excerpt(song: Song, lines: slice) -> Song:
    """Those of its sung lines, moved to the first bar."""
    sung = [line for line in song.lines if any(note.syllable for note in line)][lines]
    notes = [note for note in song.notes if sung[0][0].start <= note.start <= sung[-1][-1].start]
    skipped = notes[0].start // song.bar_length * song.bar_length
    chords = [chord for chord in song.chords if chord.start <= skipped][-1:]
    chords += [chord for chord in song.chords if skipped < chord.start < notes[-1].end]
    return replace(
        song,
        notes=[replace(note, start=note.start - skipped) for note in notes],
        chords=[replace(chord, start=max(0, chord.start - skipped)) for chord in chords],
        sections=(),
        lyrics="\n".join([line for line in song.lyrics.splitlines() if line.strip()][lines]),
    )


def _sample(songs: Sequence[Song], design: Design) -> list[Song]:
    candidates = [Candidate(at, "", song.sentiment, 0) for at, song in enumerate(songs)]
    return [songs[at] for at in deal(candidates, design.count, Random(design.seed))]


def _gathered(source: str, with_melody: bool, design: Design) -> list[Song]:
    """Labelled as for fine-tuning: by labels.csv, by a subfolder's name, or by the file itself."""
    found = UserSongs()
    add_files(found, [Path(source)])
    songs = [each.song for each in found.songs if each.song.lyrics and (each.has_melody or not with_melody)]
    wanted = "both words and a melody" if with_melody else "words"
    if not songs:
        raise SlmgError(f"{source}: has no song with {wanted}")
    if len(songs) < len(found.songs):
        logger.warning("%s: only %d of %d songs have %s", source, len(songs), len(found.songs), wanted)
    return _sample(songs, design)


def _from_corpus(corpus: str, design: Design) -> list[Song]:
    """A labelled segment of each song, less the two lines that its ends cut.

    They are from all splits, because the test songs have hardly a negative one.
    """
    segments = read_segments(Path(corpus), 50)
    rows = segments.filter(segments["sentiment"].is_valid()).to_pylist()
    whole = [
        row for row in rows if row["has_melody"] and not row["broken_lines"] and row["notes"][-1]["line"] > 2
    ]
    songs = [_excerpt(song_of(row), slice(1, -1)) for row in {row["group"]: row for row in whole}.values()]
    if not songs:
        raise SlmgError(f"{corpus}: has no labelled segment with a melody and whole lines")
    return _sample(songs, design)


def _loaded(model: str, design: Design, device: str | None) -> SongPipeline:
    write = pipeline(model, device=device)
    if isinstance(write, AbcPipeline) and not design.lyrics:
        raise SlmgError(f"{model}: only sets given words to music: give it some with --lyrics")
    return write


def _written(write: SongPipeline, lyrics: Sequence[Song], design: Design) -> list[Song]:
    """Every model has the same prompts and seeds. It is not told a lyric's label, which it is scored by."""
    phrases, songs = listed("phrases", None), []
    Random(design.seed).shuffle(phrases)
    for at in tqdm(range(len(lyrics) or design.count), write.name, unit="song", disable=None):
        if lyrics:
            song = write.melody(_excerpt(lyrics[at], slice(design.lines)).lyrics, seed=design.seed + at)
            songs.append(replace(song, sentiment=lyrics[at].sentiment or song.sentiment))
        else:
            options = {"sentiment": SENTIMENTS[at % 2], "lines": design.lines, "seed": design.seed + at}
            songs.append(write(phrases[at % len(phrases)], **options))
    return songs


def _recorded(system: str, song: Song, design: Design) -> Piece:
    """Nothing tells the systems apart: one instrument and one room, no tags, and capitals that are alike."""
    song = _excerpt(song, slice(design.lines))
    song = replace(song, lyrics=_CAPITALS.sub(lambda match: match[0].upper(), song.lyrics))
    with naming(f"{system}: {song.title or 'a song'}"):
        played = song if design.accompanied else replace(song, accompaniment="none", style=None)
        return Piece(system, song, record(played, instrumental=True).to_bytes(".mp3", tagged=False))


def make_pieces(design: Design, device: str | None = None) -> list[Piece]:
    """What can be wrong with a folder or a model is found before any model writes."""
    sources = [*filter(None, [design.corpus]), *design.songs, *design.model]
    if twice := [source for source in sources if sources.count(source) > 1]:
        raise SlmgError(f"{twice[0]}: is named twice")
    models = {model: _loaded(model, design, device) for model in design.model}
    lyrics = _gathered(design.lyrics, False, design) if design.lyrics else []
    systems = {design.corpus: _from_corpus(design.corpus, design)} if design.corpus else {}
    systems |= {folder: _gathered(folder, True, design) for folder in design.songs}
    systems |= {model: _written(write, lyrics, design) for model, write in models.items()}
    short, named = [public_name(source) for source in systems], []
    for name, (source, songs) in zip(short, systems.items(), strict=True):
        named += [(name if short.count(name) == 1 else source, song) for song in songs]
        if unlabelled := sum(not song.sentiment for song in songs):
            logger.warning("%s: %d songs have no sentiment, so only their ratings count", source, unlabelled)
    recording = tqdm(named, "Recording", unit="song", disable=None)
    return [_recorded(name, song, design) for name, song in recording]
