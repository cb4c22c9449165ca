"""Time in ticks, and how strong each place in a bar is."""

TICKS = 12  # in a quarter note, so that sixteenths and triplets both fit
EIGHTH, SIXTEENTH = TICKS // 2, TICKS // 4
ON_A_BEAT, MID_BAR, DOWNBEAT = 2, 3, 4  # what `beat_strength` gives there


def to_ticks(quarters: float) -> int:
    return round(quarters * TICKS)


def bar_ticks(meter: tuple[int, int]) -> int:
    return meter[0] * 4 * TICKS // meter[1]


def beat_strength(tick: int, meter: tuple[int, int]) -> int:
    """4 on a bar line, 3 on a bar's middle beat, 2 on another beat, 1 on its main division, else 0."""
    beats, unit = meter
    compound = beats % 3 == 0 and beats > 3
    bar = bar_ticks(meter)
    beat = 4 * TICKS // unit * (3 if compound else 1)
    half = bar // 2 if bar % (2 * beat) == 0 else bar
    spans = (bar, half, beat, max(1, beat // (3 if compound else 2)))
    return next((DOWNBEAT - level for level, span in enumerate(spans) if tick % span == 0), 0)
