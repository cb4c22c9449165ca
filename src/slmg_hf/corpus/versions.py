"""Find which files are versions of one song."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from slmg_hf.song import Song

_SHINGLE = 16  # letters
_SHARED, _FEWEST_SHARED = 0.15, 8  # of the shorter lyric's shingles: a share, and a count
_COMMONPLACE = 100  # a shingle in more lyrics than this says nothing


def _shingles(text: str) -> np.ndarray:
    """Hashes of a quarter of the runs of letters in `text`: the same quarter in every text."""
    letters = np.frombuffer("".join(filter(str.isalpha, text)).ljust(_SHINGLE).encode(), np.uint8)
    powers = np.uint64(1_000_003) ** np.arange(1, _SHINGLE + 1, dtype=np.uint64)
    hashes = np.lib.stride_tricks.sliding_window_view(letters.astype(np.uint64), _SHINGLE) @ powers
    return np.unique(hashes[hashes >> np.uint64(62) == 0])


def _links(lyrics: Sequence[str]) -> sparse.coo_array:
    """[text, text]: not 0 where the two share enough to be one song."""
    shingles = [_shingles(text) for text in lyrics]
    sizes = np.array([len(each) for each in shingles])
    _, columns, counts = np.unique(np.concatenate(shingles), return_inverse=True, return_counts=True)
    rows = np.repeat(np.arange(len(lyrics)), sizes)
    telling = (counts[columns] <= _COMMONPLACE).astype(np.int32)
    table = sparse.csr_array((telling, (rows, columns)), (len(lyrics), len(counts)))
    shared = (table @ table.T).tocoo()
    linked = shared.data >= np.maximum(
        _FEWEST_SHARED, _SHARED * np.minimum(sizes[shared.row], sizes[shared.col])
    )
    firsts: dict[str, int] = {}  # a text too short for that is still a version of its exact copy
    copies = [firsts.setdefault(text, at) if text else at for at, text in enumerate(lyrics)]
    pairs = np.r_[shared.row[linked], copies], np.r_[shared.col[linked], : len(lyrics)]
    return sparse.coo_array((np.ones(len(pairs[0])), pairs), shared.shape)


def group_versions(*texts: Sequence[str]) -> list[int]:
    """A number for each song, equal for those that share much of any text, directly or through others."""
    return connected_components(sum(map(_links, texts)), directed=False)[1].tolist()


def tune_as_letters(song: Song) -> str:
    """The melody's steps, which are the same in any key."""
    steps = (after.pitch - before.pitch for before, after in pairwise(song.notes))
    return "".join(chr(ord("m") + max(-12, min(12, step))) for step in steps if step)


def group_songs(songs: Sequence[Song], has_melody: Sequence[bool]) -> list[int]:
    """A number for each song, equal for those that share a text or a tune."""
    tunes = [tune_as_letters(song) * has for song, has in zip(songs, has_melody, strict=True)]
    return group_versions([song.lyrics.lower() for song in songs], tunes)
