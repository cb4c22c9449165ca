"""The generator: a lyric encoder that predicts the next syllable, and a melody decoder that attends to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad
from transformers import initialization
from transformers.utils import ModelOutput

from slmg_hf.checkpoints.migration import FIRST_WITH_CUES, NEW_IN_FORMAT_3, add_format_3_weights
from slmg_hf.checks import check_choice
from slmg_hf.composing.cues import LANDING_CUES, SYLLABLE_CUES
from slmg_hf.models.base import SlmgPreTrainedModel
from slmg_hf.models.bundle import Bundle
from slmg_hf.models.configuration import SlmgConfig
from slmg_hf.models.generation import SlmgGenerationMixin
from slmg_hf.models.hidden_states import recording, refuse_extra_outputs
from slmg_hf.models.label_smoothing import joint_logits
from slmg_hf.models.networks import LyricEncoder, MelodyDecoder, SeparateDecoders
from slmg_hf.models.tokenization import FIRST_MELISMA_IDS, FIRST_NOTE_IDS
from slmg_hf.text.lexicon import BOS_ID


@dataclass
class SlmgOutput(ModelOutput):
    """A place's logits are for its own syllable and note. The losses are in nats, for each place."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    gap_logits: Tensor | None = None
    rest_logits: Tensor | None = None
    pitch_logits: Tensor | None = None
    lyric_losses: Tensor | None = None
    melody_losses: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None  # the lyric encoder's, after each syllable
    decoder_hidden_states: tuple[Tensor, ...] | None = None


def _after(first: int, ids: Tensor) -> Tensor:
    return pad(ids, (0, 0) * (ids.ndim - 2) + (1, 0), value=first)


def _note_losses(logits: Sequence[Tensor], ids: Tensor, first_ids: Sequence[int]) -> Tensor:
    """[...]: the nats for the parts of a note, whose ids are [..., parts]. An id of 0 costs none."""
    targets = torch.where(ids > 0, ids - ids.new_tensor(first_ids), -100)
    losses = [
        cross_entropy(part.flatten(0, -2).float(), target.flatten(), reduction="none").view_as(target)
        for part, target in zip(logits, targets.unbind(-1), strict=True)
    ]
    return torch.stack(losses).sum(0)


class SlmgForSongGeneration(SlmgPreTrainedModel, SlmgGenerationMixin):
    config_class = SlmgConfig

    def __init__(self, config: SlmgConfig) -> None:
        is_older = config.checkpoint_format < FIRST_WITH_CUES
        super().__init__(config)
        if is_older:
            config.reads_cues, self._keys_to_ignore_on_load_missing = False, [NEW_IN_FORMAT_3]
        check_choice("architecture", config.architecture, ["transformer", "gru"])
        check_choice("decoders", str(config.decoders), ["1", "3"])
        self.encoder = LyricEncoder(config)
        self.decoder = MelodyDecoder(config) if config.decoders == 1 else SeparateDecoders(config)
        self.bundle: Bundle = None  # type: ignore[assignment]  # set on loading, or by training
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.GRU):
            for weight in module.parameters():
                initialization.normal_(weight, std=self.config.initializer_range)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.syllables if self.encoder.vectors is None else self.encoder.vectors

    def _load_bundle(self, name: str, **where: Any) -> None:
        self.bundle = Bundle.load(name, **where)

    def _migrate(self, saved_format: int) -> None:
        if saved_format < FIRST_WITH_CUES:
            add_format_3_weights(self)

    def _save_bundle(self, folder: Path) -> None:
        if self.bundle:
            self.bundle.save(folder)

    def read(
        self,
        input_ids: Tensor,
        word_ids: Tensor | None = None,
        line_ends: Tensor | None = None,
        countdown_hints: Tensor | None = None,
        rhyme_hints: Tensor | None = None,
        mood_hints: Tensor | None = None,
        source_hints: Tensor | None = None,
        **unused: Any,
    ) -> Tensor:
        """[rows, 1 + length, width]: the encoder's states before the first syllable, and after each."""
        words, ends, *hints = (
            torch.zeros_like(input_ids) if ids is None else ids
            for ids in (word_ids, line_ends, countdown_hints, rhyme_hints, mood_hints, source_hints)
        )
        syllables = _after(BOS_ID, input_ids), _after(0, words), _after(1, ends)
        return self.encoder(*syllables, *(pad(ids, (0, 1)) for ids in hints))

    def _lyric_losses(self, states: Tensor, logits: Tensor, labels: Tensor, line_ends: Tensor) -> Tensor:
        """For each syllable, and for whether it ends its line."""
        ends = self.encoder.line_end_logits(states, labels.clamp(min=0)).float()
        syllables = cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="none")
        ending = binary_cross_entropy_with_logits(ends, line_ends.float(), reduction="none")
        return syllables.view_as(labels) + ending * (labels != -100)

    def _melisma_losses(self, tune: Tensor, cues: Tensor, ids: Tensor) -> Tensor:
        """[rows, length]. Few syllables have further notes, so the head runs only where there is a label."""
        rows, places, notes = ids.any(-1).nonzero(as_tuple=True)
        logits = self.decoder.melisma(tune[rows, places], cues[rows, places, notes])
        losses = _note_losses(logits, ids[rows, places, notes], FIRST_MELISMA_IDS)
        return losses.new_zeros(ids.shape[:2]).index_put((rows, places), losses, accumulate=True)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        word_ids: Tensor | None = None,
        stress_ids: Tensor | None = None,
        line_ends: Tensor | None = None,
        note_ids: Tensor | None = None,
        place_ids: Tensor | None = None,
        countdown_ids: Tensor | None = None,
        mode_ids: Tensor | None = None,
        countdown_hints: Tensor | None = None,
        rhyme_hints: Tensor | None = None,
        mood_hints: Tensor | None = None,
        source_hints: Tensor | None = None,
        labels: Tensor | None = None,
        syllable_cues: Tensor | None = None,
        landing_cues: Tensor | None = None,
        melisma_cues: Tensor | None = None,
        melisma_ids: Tensor | None = None,
        last_place_ids: Tensor | None = None,
        lyric_states: Tensor | None = None,
        targets: Tensor | None = None,
        output_hidden_states: bool | None = None,
        **unused: Any,
    ) -> SlmgOutput:
        """Inputs are padded on the right, and one that is left out is unknown.

        A hint tells the encoder about a syllable's line before it predicts the syllable, and the cues are
        the decoder's: see `slmg_hf.models.features.melody_features`. With `labels`, the loss is
        L_lyric + λ·L_melody, over the labels that are not -100 and the notes that are not 0.
        `lyric_states` are what `read` gave after each syllable. With them, only the decoder runs.
        `targets` are the copy of `labels` that `collate` makes: see `slmg_hf.models.label_smoothing`.
        """

        def given(ids: Tensor | None, *columns: int) -> Tensor:
            return input_ids.new_zeros(*input_ids.shape, *columns) if ids is None else ids

        refuse_extra_outputs(unused)
        is_smoothed = self.training and labels is None and targets is not None
        labels = targets if is_smoothed else labels
        output: dict[str, Any] = {}
        lyric = melody = torch.zeros_like(input_ids, dtype=torch.float32)
        if lyric_states is None:
            hints = countdown_hints, rhyme_hints, mood_hints, source_hints
            with recording(self.encoder, self.config, output_hidden_states) as hidden:
                states = self.read(input_ids, word_ids, line_ends, *hints)
            output["hidden_states"] = tuple(each[:, 1:] for each in hidden) or None
            before, lyric_states = states[:, :-1], states[:, 1:]
            output["logits"] = self.encoder.syllable_logits(before)
            if labels is not None:
                lyric = self._lyric_losses(before, output["logits"], labels, given(line_ends))
        if note_ids is not None:
            cues = given(syllable_cues, SYLLABLE_CUES.columns)
            with recording(self.decoder, self.config, output_hidden_states) as hidden:
                tune = self.decoder(
                    _after(0, note_ids)[:, :-1],
                    *map(given, (last_place_ids, stress_ids, countdown_ids, mode_ids)),
                    cues,
                    lyric_states.to(self.dtype),
                )
            output["decoder_hidden_states"] = tuple(hidden) or None
            gaps = (note_ids[..., 0] - FIRST_NOTE_IDS[0]).clamp(min=0)
            landing = gaps, given(place_ids), given(landing_cues, LANDING_CUES.columns)
            gap_logits = self.decoder.gap_logits(tune, cues)
            note_logits = gap_logits, *self.decoder.rest_and_pitch_logits(tune, *landing)
            output |= dict(zip(("gap_logits", "rest_logits", "pitch_logits"), note_logits, strict=True))
        if labels is None:
            return SlmgOutput(**output)

        if note_ids is not None:
            melody = _note_losses(note_logits, note_ids, FIRST_NOTE_IDS)
            if self.config.reads_cues and melisma_ids is not None and melisma_cues is not None:
                melody = melody + self._melisma_losses(tune, melisma_cues, melisma_ids)
        if is_smoothed:
            losses = lyric + self.config.melody_weight * melody
            output["logits"] = joint_logits(output["logits"], labels, losses)
        places_read = input_ids.numel() if attention_mask is None else attention_mask.sum()
        loss = (lyric.sum() + self.config.melody_weight * melody.sum()) / places_read
        return SlmgOutput(loss=loss, **output, lyric_losses=lyric, melody_losses=melody)
