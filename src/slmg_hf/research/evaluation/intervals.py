"""95% intervals for figures that are made of sums, where a song gives many items and is drawn whole."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from slmg_hf.tables import Cell, Estimate, share

Songs = Sequence[Hashable] | np.ndarray  # the song that each item is from
_RESAMPLES = 1000


def song_sums(rows: ArrayLike, songs: Songs | None = None) -> np.ndarray:
    """[songs, columns] from [items, columns]. Without `songs`, each item is one."""
    items = np.asarray(rows, float)
    if songs is None:
        return items
    names, owners = np.unique(np.asarray(songs), return_inverse=True)
    sums = np.zeros((len(names), items.shape[1]))
    np.add.at(sums, owners, items)
    return sums


def resampled(sums: np.ndarray) -> np.ndarray:
    """[1 + resamples, columns]: the totals over all songs, and then over songs drawn with replacement."""
    if len(sums) == 1:  # one song tells nothing of how songs differ
        return sums
    draws = np.random.default_rng(0).multinomial(len(sums), np.full(len(sums), 1 / len(sums)), _RESAMPLES)
    return np.vstack([sums.sum(0), draws @ sums])


def left_out(sums: np.ndarray) -> np.ndarray:
    """[1 + songs, columns]: the totals over all songs, and then without each in turn."""
    return np.vstack([sums.sum(0), sums.sum(0) - sums])


def divided(tops: np.ndarray, bottoms: np.ndarray) -> np.ndarray:
    """NaN where there is nothing to divide by."""
    return tops / np.where(bottoms == 0, np.nan, bottoms)


def percentiles(values: np.ndarray) -> Cell:
    """A figure that was worked out from each row of `resampled`. It is blank if it has no value."""
    if np.isnan(values[0]):
        return ""
    if len(values) == 1:
        return float(values[0])
    return Estimate(float(values[0]), *np.nanpercentile(values[1:], [2.5, 97.5]).tolist())


def _variance(left_outs: np.ndarray) -> float:
    return float((len(left_outs) - 1) * left_outs.var())


def _margin(variance: float, units: int) -> float:
    return float(stats.t.ppf(0.975, units - 1) * np.sqrt(variance))


def jackknife(values: np.ndarray, lowest: float = 0, highest: float = np.inf) -> Cell:
    """A figure that was worked out from each row of `left_out`, where resampling would be biased."""
    value, others = float(values[0]), values[1:]
    if np.isnan(value):
        return ""
    if len(others) < 2 or np.isnan(others).any():
        return value
    margin = _margin(_variance(others), len(others))
    return Estimate(value, max(lowest, value - margin), min(highest, value + margin))


def ratio(tops: ArrayLike, bottoms: ArrayLike, songs: Songs | None = None) -> Cell:
    """The sum of `tops` over the sum of `bottoms`."""
    return percentiles(divided(*resampled(song_sums(np.column_stack([tops, bottoms]), songs)).T))


def mean(values: ArrayLike, songs: Songs | None = None) -> Cell:
    return ratio(values, np.ones(np.shape(values)), songs) if np.size(values) else ""


def percentage(hits: ArrayLike, songs: Songs | None = None) -> Cell:
    """Wilson's interval where each song is one trial, or where all agree and resamples could not differ."""
    trials = np.asarray(hits, bool)
    if not len(trials):
        return ""
    if songs is None or (count := len(set(songs))) == len(trials):
        return share(trials.tolist())
    return share([trials[0]] * count) if len(set(trials)) == 1 else mean(100.0 * trials, songs)


def pooled_percentage(trials: Sequence[Sequence[bool]]) -> Cell:
    """Of the trials of all songs, given song by song."""
    songs = [song for song, each in enumerate(trials) for _ in each]
    return percentage([hit for each in trials for hit in each], songs)


def count_of(hits: Sequence[bool]) -> Estimate:
    """The number of hits, with Wilson's interval."""
    found = share(hits)
    return Estimate(int(sum(hits)), found.low * len(hits) / 100, found.high * len(hits) / 100)


def over_folds(percentages: np.ndarray) -> Cell:
    """The mean of the folds that have a value, with Student's interval."""
    known = percentages[~np.isnan(percentages)]
    if len(known) < 2:
        return float(known[0]) if len(known) else ""
    return jackknife(divided(*left_out(np.column_stack([known, np.ones_like(known)])).T), 0, 100)


def _crossed_margin(values: Sequence[float], listeners: Songs, songs: Songs, units: int) -> float:
    """By the two-way jackknife. The variances by listener and by song each hold that of single answers."""
    rows = np.column_stack([values, np.ones(len(values))])
    by_listener, by_song, by_answer = (
        _variance(divided(*left_out(song_sums(rows, each)).T)[1:]) for each in (listeners, songs, None)
    )
    return _margin(max(by_listener + by_song - by_answer, by_listener, by_song), units)


def crossed_mean(values: Sequence[float], listeners: Songs, songs: Songs, scale: tuple[int, int]) -> Cell:
    """Of answers that go together both by listener and by song, from the lowest to the highest of `scale`."""
    if not values:
        return ""
    value, units = float(np.mean(values)), min(len(set(listeners)), len(set(songs)))
    if units < 2 or len(set(values)) < 2:
        return value
    margin = _crossed_margin(values, listeners, songs, units)
    return Estimate(value, max(scale[0], value - margin), min(scale[1], value + margin))


def crossed_percentage(hits: Sequence[bool], listeners: Songs, songs: Songs) -> Cell:
    """The same for hits: Wilson's interval, for the number of independent trials that they are worth."""
    if not hits:
        return ""
    part, units = float(np.mean(hits)), min(len(set(listeners)), len(set(songs)))
    if units < 2:
        return 100 * part
    if len(set(hits)) < 2:
        return share([hits[0]] * units)
    # Wilson's interval is all that lie within z standard errors, and this is z² over the number of trials.
    doubt = max(
        _crossed_margin(hits, listeners, songs, units) ** 2 / (part * (1 - part)),
        stats.norm.ppf(0.975) ** 2 / len(hits),
    )
    return Estimate(100 * part, *sorted((100 * np.roots([1 + doubt, -2 * part - doubt, part**2])).tolist()))
