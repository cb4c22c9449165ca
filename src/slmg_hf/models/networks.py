"""The networks: the lyric encoder, the melody decoders and the sentiment readers.

Each takes ids of shape [rows, length], in which 0 means unknown, and gives a state for each place.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, linear

from slmg_hf.composing.cues import LANDING_CUES, SYLLABLE_CUES
from slmg_hf.composing.plan import LONGEST_COUNTDOWN, MOODS
from slmg_hf.errors import SlmgError
from slmg_hf.models import relations
from slmg_hf.models.configuration import SlmgClassifierConfig, SlmgConfig
from slmg_hf.models.layers import EMBEDDING_GAIN, Block, CueEmbedding, Stack
from slmg_hf.models.melisma import MelismaHead
from slmg_hf.models.recurrent import RecurrentBlock, recur
from slmg_hf.models.relations import RelationHead
from slmg_hf.models.tokenization import NOTE_TOKENS
from slmg_hf.music.key import MODES
from slmg_hf.music.steps import BAR_PLACES, PITCHES, SPANS
from slmg_hf.runtime.cache import Cache

# Where a training lyric came from. New songs are written as if they came from the first.
SOURCES = ("songs", "damaged songs", "lead sheets", "hymns")
_RHYME_VECTORS = 1023  # rhymes share them, by their ids


def _stack(
    config: SlmgConfig | SlmgClassifierConfig, layers: int, width: int, heads: int, memory_width: int = 0
) -> Stack:
    """Of GRU blocks, only the first attends to the memory."""
    if width % heads:
        raise SlmgError(f"a width of {width} cannot be shared among {heads} heads")
    blocks = (
        RecurrentBlock(width, config.dropout, heads, 0 if layer else memory_width)
        if config.architecture == "gru"
        else Block(width, heads, config.expansion, config.dropout, memory_width)
        for layer in range(layers)
    )
    return Stack(blocks, width, heads, config.window, config.dropout)


class LyricEncoder(nn.Module):
    def __init__(self, config: SlmgConfig) -> None:
        super().__init__()
        width = config.lyric_width
        self.syllables = nn.Embedding(config.vocab_size, width)
        self.vectors = nn.Embedding(config.vocab_size, config.syllable_size) if config.syllable_size else None
        self.words = nn.Embedding(config.word_count, config.word_size)
        self.rhymes = nn.Embedding(1 + _RHYME_VECTORS, config.word_size)
        self.widen = nn.Linear(2 * config.word_size + config.syllable_size, width, bias=False)
        self.line_ends = nn.Embedding(2, width)
        self.countdowns = nn.Embedding(LONGEST_COUNTDOWN + 1, width)
        self.moods = nn.Embedding(MOODS, width)
        self.sources = nn.Embedding(len(SOURCES), width)
        self.stack = _stack(config, config.lyric_layers, width, config.lyric_heads)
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
        parts = [self.words(words), self.rhymes(rhymes), *([self.vectors(tokens)] if self.vectors else [])]
        x = self.widen(torch.cat(parts, -1))
        x = x if self.vectors else x + self.syllables(tokens)
        x = x + self.line_ends(line_ends) + self.countdowns(countdowns)
        x = x + self.moods(moods) + self.sources(sources)
        return self.stack(x, cache=cache)

    def syllable_logits(self, states: Tensor) -> Tensor:
        return linear(states, self.syllables.weight, self.priors.weight[:, 0])

    def line_end_logits(self, states: Tensor, next_tokens: Tensor) -> Tensor:
        """The log-odds that the next syllable ends its line."""
        with_next = torch.cat([states, EMBEDDING_GAIN * self.syllables(next_tokens)], -1)
        return self.line_end_head(with_next)[..., 0]


class _NoteReader(nn.Module):
    def __init__(self, config: SlmgConfig) -> None:
        super().__init__()
        width = config.melody_width
        self.notes = nn.Embedding(len(NOTE_TOKENS), width)
        self.places = nn.Embedding(BAR_PLACES, width)
        self.stresses = nn.Embedding(3, width)
        self.countdowns = nn.Embedding(LONGEST_COUNTDOWN + 1, width)
        self.modes = nn.Embedding(len(MODES) + 1, width)
        self.cues = CueEmbedding(SYLLABLE_CUES, width)
        self.narrow = nn.Linear(config.lyric_width, width, bias=False)
        self.stack = _stack(config, config.melody_layers, width, config.melody_heads, config.lyric_width)

    def forward(
        self,
        last_notes: Tensor,  # [rows, length, 3]
        last_places: Tensor,
        stresses: Tensor,
        countdowns: Tensor,
        modes: Tensor,
        cues: Tensor,  # [rows, length, columns]: see `slmg_hf.composing.cues`
        lyric: Tensor,  # the encoder's states, up to each note's own syllable
        cache: Cache | None = None,
    ) -> Tensor:
        x = self.notes(last_notes).sum(-2) + self.places(last_places) + self.stresses(stresses)
        x = x + self.countdowns(countdowns) + self.modes(modes) + self.cues(cues)
        x = x + 1 / EMBEDDING_GAIN * self.narrow(lyric)
        return self.stack(x, lyric, cache)


class MelodyDecoder(_NoteReader):
    def __init__(self, config: SlmgConfig) -> None:
        super().__init__(config)
        width = config.melody_width
        self.gap_head = nn.Linear(width, len(SPANS))
        self.gaps = nn.Embedding(len(SPANS), 2 * width)
        self.landings = nn.Embedding(BAR_PLACES, 2 * width)
        self.landing_cues = CueEmbedding(LANDING_CUES, 2 * width)
        self.mix = nn.Linear(width, 2 * width)
        self.tone_head = nn.Linear(3 * width, len(SPANS) + len(PITCHES))
        self.gap_by_cues = RelationHead(width, SYLLABLE_CUES, relations.OF_A_GAP)
        self.rest_by_cues = RelationHead(3 * width, LANDING_CUES, relations.OF_A_REST)
        self.pitch_by_cues = RelationHead(3 * width, LANDING_CUES, relations.OF_A_PITCH)
        self.melisma = MelismaHead(width, 2 * width)

    def gap_logits(self, states: Tensor, cues: Tensor) -> Tensor:
        return self.gap_head(states) + self.gap_by_cues(states, cues)

    def rest_and_pitch_logits(
        self, states: Tensor, gaps: Tensor, places: Tensor, cues: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For a note that comes after `SPANS[gaps]`, and so lands on `places`."""
        landing = self.gaps(gaps) + self.landings(places) + self.landing_cues(cues)
        timed = torch.cat([states, gelu(self.mix(states) + EMBEDDING_GAIN * landing)], -1)
        logits = self.tone_head(timed)
        rests, pitches = logits[..., : len(SPANS)], logits[..., len(SPANS) :]
        return rests + self.rest_by_cues(timed, cues), pitches + self.pitch_by_cues(timed, cues)


class SeparateDecoders(nn.Module):
    """AutoNLMC (Madhumani et al. 2020). The decoder of each part of a note sees only that part's past."""

    def __init__(self, config: SlmgConfig) -> None:
        super().__init__()
        self.readers = nn.ModuleList(_NoteReader(config) for _ in range(3))
        self.heads = nn.ModuleList(
            nn.Linear(config.melody_width, len(each)) for each in (SPANS, SPANS, PITCHES)
        )
        self.melisma = MelismaHead(3 * config.melody_width, config.melody_width)

    def forward(self, last_notes: Tensor, *inputs: Tensor, cache: Cache | None = None) -> Tensor:
        pairs = zip(self.readers, last_notes.chunk(3, -1), strict=True)
        return torch.cat([reader(part, *inputs, cache=cache) for reader, part in pairs], -1)

    def _logits(self, states: Tensor, part: int) -> Tensor:
        return self.heads[part](states.chunk(3, -1)[part])

    def gap_logits(self, states: Tensor, cues: Tensor) -> Tensor:
        return self._logits(states, 0)

    def rest_and_pitch_logits(self, states: Tensor, *landing: Tensor) -> tuple[Tensor, Tensor]:
        return self._logits(states, 1), self._logits(states, 2)


class _Reader(nn.Module):
    def __init__(self, config: SlmgClassifierConfig) -> None:
        super().__init__()
        self.syllables = nn.Embedding(config.vocab_size, config.syllable_size)
        self.words = nn.Embedding(config.word_count, config.word_size) if config.word_size else None
        self.notes = nn.Embedding(len(NOTE_TOKENS), config.note_size)
        self.size = config.syllable_size + config.word_size + config.note_size

    def embed(self, tokens: Tensor, words: Tensor, notes: Tensor) -> Tensor:
        parts = [
            self.syllables(tokens),
            *([self.words(words)] if self.words else []),
            self.notes(notes).sum(-2),
        ]
        return torch.cat(parts, -1)


class SentimentReader(_Reader):
    def __init__(self, config: SlmgClassifierConfig) -> None:
        super().__init__(config)
        self.widen = nn.Linear(self.size, config.width)
        self.stack = _stack(config, config.layers, config.width, config.heads)
        self.head = nn.Linear(config.width, 1)

    def forward(self, tokens: Tensor, words: Tensor, notes: Tensor, cache: Cache | None = None) -> Tensor:
        """The log-odds, at each place, that the passage so far is positive."""
        return self.head(self.stack(self.widen(self.embed(tokens, words, notes)), cache=cache)).squeeze(-1)


class BidirectionalReader(_Reader):
    """The thesis's LSTM. A new syllable changes all its states, so it has no use for a cache."""

    def __init__(self, config: SlmgClassifierConfig) -> None:
        super().__init__(config)
        self.norm, drop = nn.LayerNorm(self.size), config.dropout * (config.layers > 1)
        self.lstm = nn.LSTM(
            self.size, config.width, config.layers, batch_first=True, dropout=drop, bidirectional=True
        )
        self.head = nn.Linear(2 * config.width, 1)

    def forward(self, tokens: Tensor, words: Tensor, notes: Tensor, lengths: Tensor | None = None) -> Tensor:
        """The log-odds that the whole passage is positive, repeated at each place."""
        states = recur(self.lstm, self.norm(self.embed(tokens, words, notes)), lengths)
        mean = states.mean(1) if lengths is None else states.sum(1) / lengths.clamp(min=1)[:, None]
        return self.head(mean).expand_as(tokens)
