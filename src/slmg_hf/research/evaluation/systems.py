"""One of our models, answering the prompts."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

import torch
from tqdm import tqdm

from slmg_hf import pipeline
from slmg_hf.composing.assembly import drafted_notes, with_words, written_lines
from slmg_hf.composing.plan import Draft, Plan
from slmg_hf.composing.planning import plan_song
from slmg_hf.formats import to_bytes
from slmg_hf.lyrics.finished import outline_lyric
from slmg_hf.lyrics.outline import outline_song
from slmg_hf.models.classifier import SlmgForSentimentClassification
from slmg_hf.request import Request, SearchSettings, split_options
from slmg_hf.research.evaluation.prompts import Assignment, Prompt, Written, write_prompts
from slmg_hf.song import Song
from slmg_hf.songwriting.pipeline import SongPipeline
from slmg_hf.text import Line
from slmg_hf.text.sheet import read_sheet

VERDICT = "guide_says_positive"  # in a song's origin, so that it goes wherever the song's JSON does
_BEAMS_AT_ONCE = 160
_SAMPLED_WORDS = 2  # that are added to a prompt, to make an opening
_SPARE_OPENINGS = 4  # sampled for each one that is needed, since many are the same

logger = logging.getLogger(__name__)


@dataclass
class Model:
    source: str
    guide: str | None = None  # a classifier to use in place of its own
    device: torch.device | None = None
    _written: dict[str, tuple[Assignment, Written]] = field(default_factory=dict)

    @cached_property
    def write(self) -> SongPipeline:
        write = pipeline(self.source, device=self.device)
        if self.guide:
            write.bundle.classifier = SlmgForSentimentClassification.from_pretrained(self.guide)
            write.bundle.classifier.to(write.device)
        return write

    def songs(self, assignment: Assignment) -> Written:
        if self.write.writer and assignment.options.keys() & {"thesis_rule", "tell_generator"}:
            logger.warning(
                "%s writes no %s: a lyricist has its own search", self.write.name, assignment.folder
            )
            return {}
        if assignment.folder not in self._written:
            songs = dict(zip(assignment.prompts, self._compose(assignment), strict=True))
            self._written[assignment.folder] = assignment, songs
        return self._written[assignment.folder][1]

    def save_songs(self, folder: Path) -> None:
        """Save all that it has written, as a `Folder` reads it."""
        write_prompts((assignment for assignment, _ in self._written.values()), folder)
        for name, (_, songs) in self._written.items():
            (folder / name).mkdir()
            for prompt, song in songs.items():
                (folder / name / f"{prompt.name}.json").write_bytes(to_bytes(song, "json"))

    def _options(self, prompt: Prompt, options: Mapping[str, Any]) -> tuple[Request, SearchSettings]:
        asked = {name: getattr(prompt, name) for name in ("sentiment", "syllables", "key", "seed")}
        return split_options({**asked, **options}, vars(self.write.model.generation_config))

    def _plan(self, prompt: Prompt, options: Mapping[str, Any], opening: Line | None = None) -> Plan:
        request, settings = self._options(prompt, options)
        lexicon, writer = self.write.bundle.lexicon, self.write.writer
        if prompt.syllables is None:  # in the corpus's free rhythm, as the real melody is
            plan = plan_song(outline_lyric(read_sheet(prompt.text), request), request, lexicon)
            return replace(plan, has_bars=False)
        outline = outline_song(prompt.text, request, Random(request.seed))
        if opening:
            outline = outline.with_lines([replace(outline.lines[0], given=opening), *outline.lines[1:]])
        if writer:
            outline, request = writer.write(outline, request, settings)
        return plan_song(outline, request, lexicon)

    def _openings(self, prompts: Sequence[Prompt]) -> dict[Prompt, Line]:
        """Each text with two more words, sampled without guidance: other ones each time that it is asked."""
        lexicon, openings = self.write.bundle.lexicon, {}
        for text, syllables in dict.fromkeys((prompt.text, prompt.syllables) for prompt in prompts):
            seeds = sorted({prompt.seed for prompt in prompts if prompt.text == text})
            requests = [Request(syllables=syllables, seed=at) for at in range(_SPARE_OPENINGS * len(seeds))]
            plans = [plan_song(outline_song(text, each, Random(0)), each, lexicon) for each in requests]
            drafts = self.write.model.search(plans, SearchSettings(b1=1, b2=1, b3=1, temperature=1)).drafts
            lines = (written_lines(*each, lexicon)[0] for each in zip(plans, drafts, strict=True))
            kept = list(dict.fromkeys(line.words[: len(text.split()) + _SAMPLED_WORDS] for line in lines))
            for prompt in prompts:
                if prompt.text == text:
                    words = kept[seeds.index(prompt.seed) % len(kept)]
                    openings[prompt] = Line(" ".join(word.text for word in words), words)
        return openings

    def _bare_song(self, plan: Plan, draft: Draft) -> Song:
        """Without chords, which need bars."""
        lines = written_lines(plan, draft, self.write.bundle.lexicon)
        return Song(with_words(drafted_notes(draft.melody, plan.setting), lines), key=str(plan.setting.key))

    def _compose(self, assignment: Assignment) -> list[Song]:
        prompts, options, bundle = assignment.prompts, assignment.options, self.write.bundle
        openings = self._openings(prompts) if assignment.samples_openings else {}
        _, settings = self._options(prompts[0], options)
        size, title = max(1, _BEAMS_AT_ONCE // settings.b3), f"{self.write.name}: {assignment.folder}"
        songs: list[Song] = []
        for start in tqdm(range(0, len(prompts), size), title, unit="batch", leave=False, disable=None):
            plans = [self._plan(each, options, openings.get(each)) for each in prompts[start : start + size]]
            output = replace(self.write.model.search(plans, settings), model=self.write.name)
            if not plans[0].has_bars:
                songs += map(self._bare_song, plans, output.drafts)
                continue
            batch = bundle.processor.batch_decode(output)
            verdicts = bundle.classifier.positive_probability(batch)
            songs += [
                replace(song, origin={**song.origin, VERDICT: verdict > 0.5})
                for song, verdict in zip(batch, verdicts, strict=True)
            ]
        return songs
