"""Find which files are versions of one song."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

_SHINGLE = 16  # letters
_SHARED = 0.15  # of the shorter lyric's shingles
_COMMONPLACE = 100  # a shingle in more lyrics than this says nothing


def _shingles(text: str) -> np.ndarray:
    """Hashes of a quarter of the runs of letters in `text`: the same quarter in every text."""
    letters = np.frombuffer("".join(filter(str.isalpha, text)).ljust(_SHINGLE).encode(), np.uint8)
    powers = np.uint64(1_000_003) ** np.arange(1, _SHINGLE + 1, dtype=np.uint64)
    hashes = np.lib.stride_tricks.sliding_window_view(letters.astype(np.uint64), _SHINGLE) @ powers
    return np.unique(hashes[hashes >> np.uint64(62) == 0])


def _links(lyrics: Sequence[str]) -> sparse.coo_array:
    shingles = [_shingles(text) for text in lyrics]
    sizes = np.array([len(each) for each in shingles])
    _, columns, counts = np.unique(np.concatenate(shingles), return_inverse=True, return_counts=True)
    rows = np.repeat(np.arange(len(lyrics)), sizes)
    table = sparse.csr_array(((counts[columns] <= _COMMONPLACE).astype(np.int32), (rows, columns)))
    table.resize(len(lyrics), len(counts))
    shared = (table @ table.T).tocoo()
    linked = shared.data >= np.maximum(8, _SHARED * np.minimum(sizes[shared.row], sizes[shared.col]))
    return sparse.coo_array((shared.data[linked], (shared.row[linked], shared.col[linked])), shared.shape)


def group_versions(*texts: Sequence[str]) -> list[int]:
    """A number for each song, equal for those that share much of any text, directly or through others."""
    return connected_components(sum(map(_links, texts)), directed=False)[1].tolist()
