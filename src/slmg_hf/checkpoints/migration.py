"""Opening the generators that older versions saved.

Format 2 changed only the copy filter, which `CopyFilter.load` reads in both forms. Format 3 gave the melody
decoder its cues and its melisma head.
"""

import re

import torch
from torch import nn

from slmg_hf.music.rhythm import TICKS
from slmg_hf.music.steps import SPANS

FIRST_WITH_CUES = 3
NEW_IN_FORMAT_3 = r"^decoder\.(.*cues|melisma)\."  # the names of those weights
_CERTAIN = 30.0  # a logit that leaves the other choices no chance
_LAST_NOTE = 2 * TICKS  # what the last note of a stanza was given


@torch.no_grad()
def add_format_3_weights(model: nn.Module) -> None:
    """Set them so that the decoder scores notes just as it did, and puts one on each syllable."""
    weights = dict(model.named_parameters())
    for name in filter(re.compile(NEW_IN_FORMAT_3).search, weights):
        weights[name].zero_()
    weights["decoder.melisma.gap_head.bias"][0] = _CERTAIN
    weights["decoder.melisma.length_head.bias"][SPANS.index(_LAST_NOTE)] = _CERTAIN
