"""`generate`, as Sentimental Beam Search. The pipeline comes in by the same doors."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from math import ceil
from threading import Event
from typing import Any

from torch import Tensor
from transformers import GenerationConfig, GenerationMixin, LogitsProcessor

from slmg_hf.checks import check_flag, check_number, refusal
from slmg_hf.composing.assembly import written_lines
from slmg_hf.composing.plan import Draft, Plan
from slmg_hf.composing.planning import plan_song
from slmg_hf.errors import SlmgError
from slmg_hf.lyrics.outline import Outline
from slmg_hf.models import included_words
from slmg_hf.models.classifier import SlmgForSentimentClassification
from slmg_hf.models.generator_steps import GeneratorSteps
from slmg_hf.models.judge import SentimentJudge
from slmg_hf.models.output import SlmgGenerateOutput
from slmg_hf.models.standard_options import STOPS, WATCHING, read_request, with_defaults
from slmg_hf.models.stopping import criteria_of, cut_short, outline_within_lengths
from slmg_hf.request import MAX_SONGS, Request, SearchSettings
from slmg_hf.runtime.engines import Engine, engine_for
from slmg_hf.search.beam_search import SentimentalBeamSearch
from slmg_hf.search.beams import Beams
from slmg_hf.search.lyric_processors import RealWordsLogitsProcessor
from slmg_hf.search.note_rules import NoteRules, only_likely, well_formed, what_must_hold
from slmg_hf.search.ranking import RankingRule, SamplingRule, ThesisRule
from slmg_hf.search.stock_processors import stock_processors
from slmg_hf.search.taste import rules_of_taste
from slmg_hf.search.watching import UNWATCHED, Watchers, prompt_length

_BEAMS_AT_ONCE = 160
_WORTH_A_THREAD = 4  # songs


def with_seeds(request: Request, count: int) -> list[Request]:
    """The request of each of several songs. Its own seed gives any one of them again."""
    check_number("count", count, 1, MAX_SONGS)
    return [replace(request, seed=request.seed + number) for number in range(count)]


def _check_arguments(input_ids: Any, generation_config: Any, logits_processor: Any) -> None:
    if not isinstance(input_ids, Tensor | None):
        raise refusal("input_ids", "a Tensor", input_ids)
    if not isinstance(generation_config, GenerationConfig | None):
        raise refusal("generation_config", "a GenerationConfig", generation_config)
    if not (isinstance(logits_processor, Sequence | None) and all(map(callable, logits_processor or ()))):
        raise refusal("logits_processor", "a list of LogitsProcessors", logits_processor)


@contextmanager
def ending(streamer: Any) -> Iterator[None]:
    """A streamer is ended even by a mistake, or the thread that reads it would wait for ever."""
    if streamer is not None and not all(hasattr(streamer, name) for name in ("put", "end")):
        raise refusal("streamer", "one of Transformers' streamers", streamer)
    try:
        yield
    finally:
        if streamer is not None:
            streamer.end()


def _refuse_with_lyricist(names: Sequence[str]) -> None:
    if names:
        raise SlmgError(
            f"{names[0]} is for the syllables of slmg-transformer or slmg-gru, not for a lyricist"
        )


class SlmgGenerationMixin(GenerationMixin):
    def generate(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        *,
        text_bytes: Tensor | None = None,
        word_ids: Tensor | None = None,
        stress_ids: Tensor | None = None,
        line_ends: Tensor | None = None,
        generation_config: GenerationConfig | None = None,
        classifier: SlmgForSentimentClassification | str | None = None,
        logits_processor: Sequence[LogitsProcessor] = (),
        **options: Any,
    ) -> SlmgGenerateOutput | Tensor:
        """Write songs that start with the processor's texts.

        `options` are the fields of `Request`, such as `sentiment`, `syllables` and `seed`, those of
        `SearchSettings` and of a GenerationConfig, `streamer` and `stopping_criteria`. The generation configs
        hold their defaults. `logits_processor` acts on syllables.
        """
        with ending(options.get("streamer")):
            if self.bundle is None:
                raise SlmgError("this model has no vocabulary: load one with from_pretrained")
            _check_arguments(input_ids, generation_config, logits_processor)
            if text_bytes is not None:
                texts = [bytes(row).rstrip(b"\0").decode() for row in text_bytes.tolist()]
            elif input_ids is not None:
                texts = self.bundle.processor.tokenizer.batch_decode(input_ids, skip_special_tokens=True)
            else:
                texts = [""]
            if not isinstance(classifier, SlmgForSentimentClassification | None):
                classifier = SlmgForSentimentClassification.from_pretrained(classifier)
            options = with_defaults(options, generation_config, self.generation_config)
            for name in ("use_cache", "return_dict_in_generate"):
                check_flag(name, options.setdefault(name, True))
            output = self.compose(
                *self.outline_songs(texts, options),
                classifier=classifier,
                logits_processor=logits_processor or (),
                use_cache=options["use_cache"],
            )
            return output if options["return_dict_in_generate"] else output.sequences

    def read_options(
        self, options: Mapping[str, Any], has_lyricist: bool = False
    ) -> tuple[list[Request], SearchSettings]:
        """The requests for `count` songs. `options` already have the generation config's defaults."""
        request, settings = read_request(options)
        for name in ("about", "like"):
            if getattr(request, name) and not has_lyricist:
                raise SlmgError(f"{name} needs a lyricist: use the model slmg-songwriter or slmg-lyricist")
        if has_lyricist:
            _refuse_with_lyricist([*settings.stock])
        return with_seeds(request, options.get("count", 1)), settings

    def _watchers(self, options: Mapping[str, Any], outlines: Sequence[Outline]) -> Watchers:
        given, streamer = options.get("stopping_criteria", ()), options.get("streamer")
        if not (isinstance(given, Sequence) and all(map(callable, given))):
            raise refusal("stopping_criteria", "a list of StoppingCriteria", given)
        criteria = [*given, *criteria_of(options, self.bundle.processor.tokenizer)]
        if streamer is None:
            return Watchers(criteria)
        if len(outlines) != 1:
            raise SlmgError(f"a streamer follows one song, and {len(outlines)} are asked for")
        return Watchers(criteria, streamer, prompt_length(outlines[0]))

    def outline_songs(
        self, texts: Sequence[str], options: Mapping[str, Any], has_lyricist: bool = False
    ) -> tuple[list[Outline], list[Request], SearchSettings, Watchers]:
        """`count` songs that start with each text. A seed that is left out is drawn again for each text."""
        for_each, settings = self.read_options({"seed": 0, **options}, has_lyricist)
        check_number("the number of songs", len(texts) * len(for_each), 0, MAX_SONGS)
        if has_lyricist:
            _refuse_with_lyricist([name for name in (*WATCHING, *STOPS) if name in options])
        outlines, requests = [], []
        for text in texts:
            for asked in self.read_options(options, has_lyricist)[0]:
                outline, request = outline_within_lengths(text, asked, options)
                outlines.append(outline)
                requests.append(request)
        return outlines, requests, settings, self._watchers(options, outlines)

    def compose(
        self,
        outlines: Sequence[Outline],
        requests: Sequence[Request],
        settings: SearchSettings,
        watchers: Watchers = UNWATCHED,
        **search_options: Any,
    ) -> SlmgGenerateOutput:
        """Write the outlined songs. The search writes any words that are still open, with their notes."""
        lexicon = self.bundle.lexicon

        def search(outlines: Sequence[Outline], watchers: Watchers = UNWATCHED) -> SlmgGenerateOutput:
            plans = [plan_song(*each, lexicon) for each in zip(outlines, requests, strict=True)]
            return self.search(plans, settings, watchers=watchers, **search_options)

        # Each word that must be included finds its place in a draft that is written without it.
        included = max((sum(line.is_included for line in each.lines) for each in outlines), default=0)
        for _ in range(min(included, included_words.MOST_PLACED)):
            without = search([outline.without_included() for outline in outlines])
            outlines = [
                included_words.with_one_placed(outline, written_lines(plan, draft, lexicon), self)
                for outline, plan, draft in zip(outlines, without.plans, without.drafts, strict=True)
            ]
        output = search(outlines, watchers)
        plans, drafts = list(output.plans), list(output.drafts)
        # A song that was stopped is set again with the words that it has, so that its tune has an end.
        for at in (at for at, plan in enumerate(plans) if len(drafts[at].tokens) < len(plan.slots)):
            plans[at] = plan_song(cut_short(plans[at], drafts[at], lexicon), requests[at], lexicon)
            [drafts[at]] = self.search([plans[at]], settings, **search_options).drafts
        return replace(output, plans=plans, drafts=drafts)

    def _note_rules(self, beams: Beams) -> NoteRules:
        rules = what_must_hold(beams, self.bundle.copy_filter)
        return rules.then(only_likely(beams) if self.config.reads_cues else rules_of_taste(beams))

    def search(
        self,
        plans: Sequence[Plan],
        settings: SearchSettings,
        classifier: SlmgForSentimentClassification | None = None,
        logits_processor: Sequence[LogitsProcessor] = (),
        use_cache: bool = True,
        watchers: Watchers = UNWATCHED,
    ) -> SlmgGenerateOutput:
        """Fill in songs that are already planned, in batches. Many songs are shared among threads."""
        guide = classifier or self.bundle.classifier
        guide = guide if guide.device == self.device else guide.to(self.device)
        engines = [engine_for(each) if use_cache else Engine(each) for each in (self, guide)]
        stock = stock_processors(settings.stock, settings.temperature, self.config.vocab_size)
        keeps_state = logits_processor or watchers.criteria  # a user's own may, so they stay on one thread
        threads = 1 if keeps_state else max(1, min(engines[0].threads, len(plans) // _WORTH_A_THREAD))
        own_engine, guides_engine = (each.shared() if threads > 1 else each for each in engines)
        size = max(1, min(_BEAMS_AT_ONCE // settings.b3, ceil(len(plans) / threads)))
        bundle, stop = self.bundle, Event()

        def search_batch(batch: Sequence[Plan]) -> list[Draft]:
            beams, judge = Beams(batch, settings.b3), SentimentJudge(guide)
            rule: RankingRule = (ThesisRule if settings.thesis_rule else SamplingRule)(batch, settings)
            is_told = rule.tells_generator if settings.tell_generator is None else settings.tell_generator
            generator = GeneratorSteps(self, own_engine, use_cache, knows_sentiment=bool(is_told))
            judge.start(beams, bundle.lexicon, guides_engine, use_cache)
            word_rules = bundle.word_rules if settings.rules else None
            return SentimentalBeamSearch(
                beams,
                generator,
                judge,
                rule,
                bundle.lexicon,
                [RealWordsLogitsProcessor(beams, bundle.lexicon, word_rules), *logits_processor, *stock],
                self._note_rules(beams) if settings.rules else well_formed(beams),
            ).run(stop, watchers)

        batches = [plans[start : start + size] for start in range(0, len(plans), size)]
        with ThreadPoolExecutor(threads) as pool:
            try:
                written = list((pool.map if threads > 1 else map)(search_batch, batches))
            finally:
                stop.set()
        drafts = [draft for batch in written for draft in batch]
        return SlmgGenerateOutput(plans, drafts, self.name_or_path, settings)
