"""The verses of a song that names no sections, found by where its tune comes again."""

from itertools import combinations, pairwise

from slmg_hf.formats.lines import first_notes
from slmg_hf.formats.notation.melody import Melody
from slmg_hf.formats.notation.stacking import LONGEST_ENDING, MOST_SMALL_NOTES

_SHORTEST_VERSE = 8  # bars
_MOST_LINES = 100  # that are searched, since each is compared with every other


def unnamed_verses(melody: Melody) -> list[int]:
    """The longest stretch that is sung again at once: the first note of each pass, and of what follows."""
    notes, onsets, bar = melody.song.notes, melody.onsets, melody.bar
    firsts = first_notes(notes)
    lines = [range(*pair) for pair in pairwise([*firsts, len(notes)])][:_MOST_LINES]
    pitch_at = {onset: note.pitch for onset, note in zip(onsets, notes, strict=True)}

    def returns(line: range, period: int) -> bool:
        """Whether most of the line's notes are sung again `period` ticks later."""
        missing = 0
        for at in line:
            missing += pitch_at.get(onsets[at] + period) != notes[at].pitch
            if missing >= MOST_SMALL_NOTES * len(line):
                return False
        return True

    starts, longest = range(0), 0  # when each pass starts, and the ticks that stacking them would save
    for (at, line), (_, later) in combinations(enumerate(lines), 2):
        start = onsets[line.start]
        period = bar * round((onsets[later.start] - start) / bar)
        if period >= _SHORTEST_VERSE * bar and returns(line, period):
            end = next((each for each in lines[at:] if not returns(each, period)), lines[-1])
            further = (onsets[end.start] - start + LONGEST_ENDING * bar) // period
            if further * period > longest:
                starts, longest = range(start, start + (further + 1) * period, period), further * period
    if not starts:
        return []
    has_more = starts.stop - bar <= onsets[firsts[-1]]
    times = [*starts, starts.stop] if has_more else starts
    return sorted({min(firsts, key=lambda note: abs(onsets[note] - time)) for time in times})
