"""The three networks: the lyric encoder, the melody decoder and the sentiment reader.

Each takes ids of shape [rows, length], in which 0 means unknown, and gives a state for each place.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, linear

from slmg_hf.decoding.plan import LONGEST_COUNTDOWN, MOODS
from slmg_hf.models.configuration import SlmgClassifierConfig, SlmgConfig
from slmg_hf.models.layers import Cache, Stack, project
from slmg_hf.models.tokenization import NOTE_TOKENS
from slmg_hf.music.key import MODES
from slmg_hf.music.steps import BAR_PLACES, PITCHES, SPANS

SOURCES = (
    "songs",
    "damaged songs",
    "lead sheets",
    "hymns",
)  # of a training lyric; songs are written as the first
_RHYME_VECTORS = 1023  # rhymes share them, by their ids


class LyricEncoder(nn.Module):
    def __init__(self, config: SlmgConfig) -> None:
        super().__init__()
        width = config.lyric_width
        self.syllables = nn.Embedding(config.vocab_size, width)
        self.words = nn.Embedding(config.word_count, config.word_size)
        self.rhymes = nn.Embedding(1 + _RHYME_VECTORS, config.word_size)
        self.widen = nn.Linear(2 * config.word_size, width, bias=False)
        self.line_ends = nn.Embedding(2, width)
        self.countdowns = nn.Embedding(LONGEST_COUNTDOWN + 1, width)
        self.moods = nn.Embedding(MOODS, width)
        self.sources = nn.Embedding(len(SOURCES), width)
        self.stack = Stack(
            config.lyric_layers, width, config.lyric_heads, config.expansion, config.window, config.dropout
        )
        self.priors = nn.Embedding(config.vocab_size, 1)
        self.line_end_head = nn.Sequential(
            nn.Linear(2 * width, width // 2), nn.GELU(), nn.Linear(width // 2, 1)
        )

    def forward(
        self,
        tokens: Tensor,
        words: Tensor,
        line_ends: Tensor,
        countdowns: Tensor,
        rhymes: Tensor,
        moods: Tensor,
        sources: Tensor,
        cache: Cache | None = None,
    ) -> Tensor:
        """The first three describe a syllable. The rest are hints about the line of the one after it."""
        rhymes = rhymes.sign() * (1 + (rhymes - 1) % _RHYME_VECTORS)
        x = self.syllables(tokens) + self.widen(torch.cat([self.words(words), self.rhymes(rhymes)], -1))
        x = (
            x
            + self.line_ends(line_ends)
            + self.countdowns(countdowns)
            + self.moods(moods)
            + self.sources(sources)
        )
        return self.stack(x, cache=cache)

    def syllable_logits(self, states: Tensor) -> Tensor:
        odd = len(self.syllables.weight) % 2  # `project` is quickest with an even number
        parts = [linear(states, self.syllables.weight[:odd]), project(states, self.syllables.weight[odd:])]
        return torch.cat(parts, -1) + self.priors.weight[:, 0]

    def line_end_logits(self, states: Tensor, next_tokens: Tensor) -> Tensor:
        """The log-odds that the next syllable ends its line."""
        return self.line_end_head(torch.cat([states, 10 * self.syllables(next_tokens)], -1))[..., 0]


class MelodyDecoder(nn.Module):
    def __init__(self, config: SlmgConfig) -> None:
        super().__init__()
        width = config.melody_width
        self.notes = nn.Embedding(len(NOTE_TOKENS), width)
        self.places = nn.Embedding(BAR_PLACES, width)
        self.stresses = nn.Embedding(3, width)
        self.countdowns = nn.Embedding(LONGEST_COUNTDOWN + 1, width)
        self.modes = nn.Embedding(len(MODES) + 1, width)
        self.narrow = nn.Linear(config.lyric_width, width, bias=False)
        self.stack = Stack(
            config.melody_layers,
            width,
            config.melody_heads,
            config.expansion,
            config.window,
            config.dropout,
            config.lyric_width,
        )
        self.gap_head = nn.Linear(width, len(SPANS))
        self.gaps = nn.Embedding(len(SPANS), 2 * width)
        self.landings = nn.Embedding(BAR_PLACES, 2 * width)
        self.mix = nn.Linear(width, 2 * width)
        self.tone_head = nn.Linear(3 * width, len(SPANS) + len(PITCHES))

    def forward(
        self,
        last_notes: Tensor,  # [rows, length, 3]
        last_places: Tensor,
        stresses: Tensor,
        countdowns: Tensor,
        modes: Tensor,
        lyric: Tensor,  # the encoder's states, up to each note's own syllable
        cache: Cache | None = None,
    ) -> Tensor:
        x = self.notes(last_notes).sum(-2) + self.places(last_places) + self.stresses(stresses)
        x = x + self.countdowns(countdowns) + self.modes(modes) + 0.1 * self.narrow(lyric)
        return self.stack(x, lyric, cache)

    def gap_logits(self, states: Tensor) -> Tensor:
        return self.gap_head(states)

    def rest_and_pitch_logits(self, states: Tensor, gaps: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """For a note that comes after `SPANS[gaps]`, and so lands on `places`."""
        timed = gelu(self.mix(states) + 10 * (self.gaps(gaps) + self.landings(places)))
        logits = self.tone_head(torch.cat([states, timed], -1))
        return logits[..., : len(SPANS)], logits[..., len(SPANS) :]


class SentimentReader(nn.Module):
    def __init__(self, config: SlmgClassifierConfig) -> None:
        super().__init__()
        self.syllables = nn.Embedding(config.vocab_size, config.syllable_size)
        self.words = nn.Embedding(config.word_count, config.word_size)
        self.notes = nn.Embedding(len(NOTE_TOKENS), config.note_size)
        self.widen = nn.Linear(config.syllable_size + config.word_size + config.note_size, config.width)
        self.stack = Stack(
            config.layers, config.width, config.heads, config.expansion, config.window, config.dropout
        )
        self.head = nn.Linear(config.width, 1)

    def forward(self, tokens: Tensor, words: Tensor, notes: Tensor, cache: Cache | None = None) -> Tensor:
        """The log-odds, at each place, that the passage is positive."""
        x = torch.cat([self.syllables(tokens), self.words(words), self.notes(notes).sum(-2)], -1)
        return self.head(self.stack(self.widen(x), cache=cache))[..., 0]
