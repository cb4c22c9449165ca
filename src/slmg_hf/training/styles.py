"""Which of the composer's styles a user's songs are nearest to."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import torch

from slmg_hf.composing.cues import style_id
from slmg_hf.models.modeling import SlmgForSongGeneration
from slmg_hf.song import STYLES
from slmg_hf.training.examples import CUE_TABLES, TrainingSong, as_batch

_MOST_SONGS = 64  # that vote
_OPENING = 12  # syllables of each. Later on, the notes so far tell the composer more than the style does


@torch.no_grad()
def _likeliest_style(model: SlmgForSongGeneration, songs: Sequence[TrainingSong]) -> str:
    """Each song votes for the one under which the composer is least surprised by its first notes."""
    voters = songs[:: math.ceil(len(songs) / _MOST_SONGS)]
    features = (model.bundle.processor.encode_song(each.song) for each in voters)
    batch = as_batch([{name: ids[:_OPENING] for name, ids in each.items()} for each in features])

    def surprises(style: str) -> torch.Tensor:
        for name, table in CUE_TABLES.items():
            table.fill(batch[name].numpy(), style=style_id(style))
        return model(**{name: ids.to(model.device) for name, ids in batch.items()}).melody_losses.sum(1)

    votes = torch.stack(list(map(surprises, STYLES))).argmin(0)
    return STYLES[int(votes.bincount().argmax())]


def with_styles(songs: Sequence[TrainingSong], model: SlmgForSongGeneration) -> list[TrainingSong]:
    """The tunes that have no style all get the one that suits them best."""
    unstyled = [each for each in songs if each.has_melody and each.has_bars and not each.song.style]
    if not (unstyled and model.config.reads_cues):
        return list(songs)
    style, chosen = _likeliest_style(model, unstyled), set(map(id, unstyled))
    return [
        replace(each, song=replace(each.song, style=style)) if id(each) in chosen else each for each in songs
    ]


def usual_style(songs: Sequence[TrainingSong]) -> str | None:
    """The style that most of the tunes have, if one does."""
    styles = Counter(each.song.style for each in songs if each.has_melody)
    return next((style for style, count in styles.most_common(1) if 2 * count > styles.total()), None)
