"""The order in which bars are played: repeats, endings, D.C. and D.S., and named parts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from slmg_hf.formats.notation.score import Bar, Sign, SignDetails
from slmg_hf.formats.reading import MAX_UNROLLED_NOTES, check_limit


@dataclass(eq=False)
class Passage:
    """A repeat with its endings, or the bars between two repeats."""

    bars: range
    times: int  # as written
    extra_times: int = 0  # for verses that the written passes leave over
    repeats_after_jump: bool = False


def find_passages(bars: Sequence[Bar]) -> list[Passage]:
    starts = [0]
    for at, (before, bar) in enumerate(pairwise(bars), start=1):
        closed = bool(before.times or before.ending) and not bar.ending
        if closed or bar.starts_repeat or (bar.part and not bar.ending):
            starts.append(at)
    passages = []
    for first, end in pairwise([*starts, len(bars)]):
        own = bars[first:end]
        after_jump = any(bar.repeats_after_jump for bar in own)
        passages.append(Passage(range(first, end), _times(own), repeats_after_jump=after_jump))
    return passages


def _times(bars: Sequence[Bar]) -> int:
    if not any(bar.times for bar in bars):
        return 1
    if endings := {bar.ending for bar in bars if bar.ending}:
        has_last_ending = len(endings) > 1 or not any(bar.times and bar.ending for bar in bars)
        return max(map(max, endings)) + (not has_last_ending)
    return max(bar.times for bar in bars)


def check_unrolled(size: int) -> None:
    check_limit(size, MAX_UNROLLED_NOTES, "notes with its repeats and verses written out")


def play_order(bars: Sequence[Bar], passages: Sequence[Passage], part_order: str = "") -> list[int]:
    """The index of each bar, as often as it is played in one run through the score."""
    passage_of = [passage for passage in passages for _ in passage.bars]
    spans = _part_spans(bars, part_order)
    walks = {span: list(islice(_walk(bars, passage_of, span), MAX_UNROLLED_NOTES + 1)) for span in set(spans)}
    order, size = [], 0
    for span in spans:
        for at, is_played in walks[span]:
            size += bars[at].size
            check_unrolled(size)
            if is_played:
                order.append(at)
    return order


def _part_spans(bars: Sequence[Bar], part_order: str) -> list[range]:
    starts = [at for at, bar in enumerate(bars) if bar.part]
    spans = {bars[first].part: range(first, end) for first, end in pairwise([*starts, len(bars)])}
    ordered = [spans[part] for part in part_order if part in spans]
    return [range(starts[0]), *ordered] if ordered else [range(len(bars))]


def _walk(bars: Sequence[Bar], passage_of: Sequence[Passage], span: range) -> Iterator[tuple[int, bool]]:
    """Each bar that the player comes to, and whether it is played.

    After a jump, repeats are not taken unless the score asks for them.
    """
    segnos, codas = _named(bars, span, Sign.SEGNO), _find_codas(bars, span)
    first_segno = min(segnos.values(), default=span.start)
    at, turn = span.start, 1  # the bar, and the pass through its repeat
    jumps_taken, last_jump = set(), None  # the bars of D.C. and D.S. signs
    returning = with_repeats = False  # we are playing again after a jump; and that jump asked for the repeats
    visits: Counter[int] = Counter()

    def holds(sign: Sign, as_usual: bool) -> bool:
        """Whether to obey this bar's sign: on the visits that the score names, or else `as_usual`."""
        times = _details(bars[at], sign).times
        return visits[at] in times if times else as_usual

    while at in span:
        bar, passage = bars[at], passage_of[at]
        skips_repeat = returning and not (with_repeats or passage.repeats_after_jump)
        is_last = skips_repeat or turn >= passage.times + passage.extra_times
        written_turn = passage.times if is_last else min(turn, passage.times - 1)
        is_played = not bar.ending or written_turn in bar.ending or passage.times == 1
        yield at, is_played
        visits[at] += is_played
        jump = Sign.DAL_SEGNO if Sign.DAL_SEGNO in bar.signs else Sign.DA_CAPO
        jumps = is_played and jump in bar.signs
        has_fine = is_played and Sign.FINE in bar.signs
        if has_fine and holds(Sign.FINE, returning and (is_last or bool(bar.ending))):
            return
        if at in codas and holds(Sign.TO_CODA, returning and is_last):
            # A second coda is reached by passing the way to the first.
            at, turn, returning = codas.pop(at) if len(codas) > 1 else codas[at], 1, False
        elif is_played and bar.times and not is_last:
            at, turn = max(passage.bars.start, span.start), turn + 1
        elif jumps and holds(jump, at not in jumps_taken):
            jumps_taken.add(at)
            last_jump = at
            segno = segnos.get(_details(bar, jump).name, first_segno)
            at, returning = segno if jump is Sign.DAL_SEGNO else span.start, True
            turn, with_repeats = 1, Sign.WITH_REPEATS in bar.signs
        else:
            returning &= at != last_jump
            at += 1
            turn = turn if at in passage.bars else 1


def _details(bar: Bar, sign: Sign) -> SignDetails:
    return bar.details.get(sign, SignDetails())


def _named(bars: Sequence[Bar], span: range, sign: Sign) -> dict[str, int]:
    """The first bar with the sign, for each of its names."""
    return {_details(bars[at], sign).name: at for at in reversed(span) if sign in bars[at].signs}


def _find_codas(bars: Sequence[Bar], span: range) -> dict[int, int]:
    """For each bar after which the player leaves for a coda, that coda's first bar."""
    starts = _named(bars, span, Sign.CODA)
    ways = _named(bars, span, Sign.TO_CODA).items()
    if paired := {at: starts[name] for name, at in ways if name and starts.get(name, at) > at}:
        return paired
    codas = [at for at in span if Sign.CODA in bars[at].signs]
    leaves = [at for at in span if Sign.TO_CODA in bars[at].signs] or codas[:-1]
    jumps = [at for at in span if bars[at].signs & {Sign.DA_CAPO, Sign.DAL_SEGNO}]
    if not jumps or not (leaves := leaves or codas) or leaves[0] > jumps[-1]:
        return {}
    return {leaves[0]: next((at for at in codas if at > jumps[-1]), jumps[-1] + 1)}
