"""The songs with true bars and chords: CoCoPops, POP909, hymns and lead sheets.

A row has the fields of a JSON song, and `id`, `collection`, `form` (the bars of each section) and `valence`
(listeners' mean rating, for 70 Billboard songs). `read_tunes` gives the same rows, each with a `.song`.

Much is inferred: lines, styles and swing everywhere, the lengths of the Rolling Stone songs' notes, the names
of POP909's sections, and the hymns' chords. A program found POP909's chords. Songs with no one metre, or with
misplaced bar lines, are left out and reported.
"""

from slmg_hf.corpus.tunes.table import CHARTS, TUNES, has_tunes, read_tunes
from slmg_hf.corpus.tunes.tune import COLLECTIONS, Passage, Tune

__all__ = ["CHARTS", "COLLECTIONS", "TUNES", "Passage", "Tune", "has_tunes", "read_tunes"]
