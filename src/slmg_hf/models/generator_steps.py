"""The generator's networks as the search sees them: see `slmg_hf.search.protocols.Generator`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor, nn

from slmg_hf.composing.cues import SYLLABLE_CUES
from slmg_hf.composing.plan import LONGEST_COUNTDOWN, MOODS, NONE
from slmg_hf.models.networks import LyricEncoder, MelodyDecoder, SeparateDecoders
from slmg_hf.models.tokenization import note_ids
from slmg_hf.runtime.engines import Engine
from slmg_hf.runtime.runners import Cached, Uncached, for_each_candidate, only_output
from slmg_hf.runtime.tracing import Function
from slmg_hf.search.beams import GAPS, RHYME, Beams
from slmg_hf.search.offers import Survivors, SyllableOffers
from slmg_hf.text.lexicon import BOS_ID

_Decoder = MelodyDecoder | SeparateDecoders
_MOOD_OF_SIGN = {-1: 1, 0: 0, 1: MOODS - 1}  # the saddest, an unknown one, and the gladdest


def _log_probabilities(*logits: Tensor) -> list[Tensor]:
    return [each.float().log_softmax(-1) for each in logits]


def _tune_and_gap_scores(decoder: _Decoder, *inputs: Tensor, **cache: Any) -> list[Tensor]:
    *_, cues, _lyric = inputs
    tune = decoder(*inputs, **cache)
    return [tune, *_log_probabilities(decoder.gap_logits(tune, cues))]


def _syllable_scores(encoder: LyricEncoder, lyric: Tensor) -> list[Tensor]:
    return _log_probabilities(encoder.syllable_logits(lyric))


def _rest_and_pitch_scores(decoder: _Decoder, *inputs: Tensor) -> list[Tensor]:
    return _log_probabilities(*decoder.rest_and_pitch_logits(*inputs))


def _melisma_scores(decoder: _Decoder, *inputs: Tensor) -> list[Tensor]:
    return _log_probabilities(*decoder.melisma(*inputs))


def _countdowns(slot: np.ndarray) -> np.ndarray:
    return np.minimum(slot["countdown"], LONGEST_COUNTDOWN)[:, None]


def _wanted_rhymes(beams: Beams, syllables: SyllableOffers) -> np.ndarray:
    """[rows, b1]: the rhyme on which the next slot's line should end, or 0."""
    partners = beams.next_slot["rhymes_with"][:, None]
    earlier = beams.history[beams.rows[:, None], partners, RHYME]
    partners_rhymes = np.where(partners == beams.at, syllables.rhymes, earlier)
    return np.where(partners == NONE, beams.next_slot["rhyme"][:, None], partners_rhymes)


class GeneratorSteps:
    def __init__(self, model: Any, engine: Engine, use_cache: bool, knows_sentiment: bool) -> None:
        """`model` has an `encoder` and a `decoder`."""
        self.encoder, self.decoder, self.engine = model.encoder, model.decoder, engine
        self.use_cache, self.knows_sentiment = use_cache, knows_sentiment

    def _runner(self, function: Function, network: nn.Module, beams: Beams) -> Cached | Uncached:
        if not self.use_cache:
            return Uncached(function, network)
        return Cached(self.engine, function, network, self.encoder.stack.window, beams.songs, beams.width)

    def _head(self, function: Function, network: nn.Module, *inputs: np.ndarray) -> list[np.ndarray]:
        return list(map(self.engine.numpy, self.engine(function, partial(function, network), *inputs)))

    def _read(
        self, tokens: np.ndarray, words: np.ndarray, ends: np.ndarray, slot: np.ndarray, rhymes: np.ndarray
    ) -> np.ndarray:
        """The encoder's states after these syllables, with hints about the line of the `slot` after them."""
        unknown_source = np.zeros_like(tokens)
        ids = tokens, words, ends, _countdowns(slot), rhymes, self.moods, unknown_source
        return self.run_encoder(*for_each_candidate(tokens.shape[1], *ids))[0]

    def start(self, beams: Beams) -> None:
        self.run_encoder = self._runner(only_output, self.encoder, beams)
        self.run_decoder = self._runner(_tune_and_gap_scores, self.decoder, beams)
        signs = beams.sentiment_signs * self.knows_sentiment
        self.moods = np.array([[_MOOD_OF_SIGN[sign] for sign in signs]]).T
        self.modes = beams.charts.modes[beams.song_of_row, None]
        no_words = np.zeros_like(self.moods)
        starts, line_ends = np.full_like(no_words, BOS_ID), np.ones_like(no_words)
        self.lyric = self._read(starts, no_words, line_ends, beams.slot, beams.slot["rhyme"][:, None])[:, 0]
        self.run_encoder.keep(beams.rows, np.zeros_like(beams.rows))

    def syllable_scores(self) -> np.ndarray:
        return self._head(_syllable_scores, self.encoder, self.lyric)[0]

    def gap_scores(self, beams: Beams, syllables: SyllableOffers) -> np.ndarray:
        self.offered_lyrics = self._read(  # [rows, b1, width]
            syllables.tokens,
            syllables.words,
            beams.ends_line[:, None],
            beams.next_slot,
            _wanted_rhymes(beams, syllables),
        )
        context, b1 = beams.context, syllables.tokens.shape[1]
        cues = context.syllable_cues()[:, None].repeat(b1, 1)
        SYLLABLE_CUES.fill(cues, word_goes_on=~syllables.ends_word)
        last_note = note_ids(beams.last_steps)[:, None], context.places(beams.origin[:, None])
        ids = *last_note, syllables.stresses, _countdowns(beams.slot), self.modes, cues
        self.offered_tunes, scores = self.run_decoder(*for_each_candidate(b1, *ids), self.offered_lyrics)
        return scores

    def rest_and_pitch_scores(self, beams: Beams, gaps: np.ndarray) -> Sequence[np.ndarray]:
        onsets = beams.onsets(GAPS[gaps].reshape(len(gaps), -1))  # [rows, b1 · n]
        places = beams.context.places(onsets).reshape(gaps.shape)
        cues = beams.context.landing_cues(onsets).reshape(*gaps.shape, -1)
        tunes = self.offered_tunes[:, :, None].repeat(gaps.shape[2], 2)
        return self._head(_rest_and_pitch_scores, self.decoder, tunes, gaps, places, cues)

    def reorder(self, parents: np.ndarray) -> None:
        for runner in (self.run_encoder, self.run_decoder):
            runner.reorder(parents)

    def keep(self, survivors: Survivors) -> None:
        self.lyric = self.offered_lyrics[survivors.parents, survivors.syllables]
        self.tune = self.offered_tunes[survivors.parents, survivors.syllables]
        for runner in (self.run_encoder, self.run_decoder):
            runner.keep(survivors.parents, survivors.syllables)

    def melisma_scores(self, beams: Beams) -> Sequence[np.ndarray]:
        cues = beams.context.melisma_cues(beams.sung, beams.notes_so_far, beams.parents)
        return self._head(_melisma_scores, self.decoder, self.tune, cues)
