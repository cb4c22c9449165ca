"""Have a lyricist write the words that an outline leaves open."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from tqdm import tqdm

from slmg_hf.errors import SlmgError, SlmgWarning
from slmg_hf.lyrics.brief import read_brief
from slmg_hf.lyrics.goals import Goals
from slmg_hf.lyrics.judge import LineGoal, LineJudge, Offer
from slmg_hf.lyrics.outline import Outline
from slmg_hf.lyrics.page import GAP, Page, examples
from slmg_hf.lyrics.planning import LyricPlan, brief_phrases, plan_lyric, section_heading
from slmg_hf.lyrics.protocols import Lyricist, Pen
from slmg_hf.lyrics.song_judge import REFUSED, SongJudge
from slmg_hf.lyrics.voice import sample_of_voice
from slmg_hf.lyrics.word_rules import WordRules
from slmg_hf.request import Request, SearchSettings
from slmg_hf.song import SENTIMENTS
from slmg_hf.text import Line, plain_words

OnLine = Callable[[str], object]

WHOLE_SONG = "verse chorus verse chorus bridge chorus"
_CLEAR_SUBJECT = 0.75  # how sure the classifier must be of a subject's sentiment for the song to take it
_EFFORT, _HARD_EFFORT, _LAST_EFFORT = 0.6, 1.2, 2.0  # shares of the search's beams
_MOST_SPARES = 6  # other versions of a line that awaits its rhyme
_SPARE = 6.0  # nats by which those may trail it
_WORSE_FIT = 3.0  # nats that a spare may cost a line after it


class Listener(Protocol):
    def log_probabilities(self, texts: Sequence[Sequence[str]], sentiment: str) -> np.ndarray:
        """log p(sentiment | the latest words), for each list of plain words."""


class LyricWriter:
    def __init__(self, lyricist: Lyricist, rules: WordRules, classifier: Listener) -> None:
        self.lyricist, self.rules, self.classifier = lyricist, rules, classifier

    def form(self, request: Request) -> str | None:
        """A lyricist that plans makes a whole song of a brief that asks for no length."""
        has_length = request.form or request.lines or request.syllables or request.line_syllables
        return WHOLE_SONG if request.about and self.lyricist.habits.chats and not has_length else request.form

    def _heard_sentiment(self, text: str) -> str | None:
        positive = np.exp(self.classifier.log_probabilities([plain_words(text)], "positive")[0])
        return SENTIMENTS[int(positive > 0.5)] if max(positive, 1 - positive) > _CLEAR_SUBJECT else None

    def _plan(self, pen: Pen, page: Page, song: SongJudge, outline: Outline) -> LyricPlan:
        request = page.request
        if self.lyricist.habits.chats and not page.draft:
            return plan_lyric(pen, page, song, Goals.hook_room(outline))
        if request.about and not request.sentiment:
            request = replace(request, sentiment=self._heard_sentiment(request.about))
        request = replace(request, style=request.style or page.brief.style)
        return LyricPlan(replace(page, request=request), brief_phrases(page.brief, request))

    def write(self, outline: Outline, request: Request, settings: SearchSettings) -> tuple[Outline, Request]:
        """The outline with all its words and its title, and the request with what the lyricist decided."""
        if not any(line.free for line in outline.lines):
            return outline, request
        outline, habits = outline.without_included(), self.lyricist.habits
        rng, brief = np.random.default_rng(request.seed), read_brief(request.about)
        voice = sample_of_voice(request.like, rng)
        typed = [line.given.text for line in outline.lines if line.given]
        is_revising = any(line.replaces for line in outline.lines) and bool(typed)
        draft = [line.given.text if line.given else GAP for line in outline.lines] if is_revising else []
        page = Page(request, brief, voice, tuple(draft))
        shown = [*request.like, *(turn["content"] for turn in examples() if habits.chats)]
        song = SongJudge(self.rules, habits, request, brief, typed, "\n".join(shown).splitlines())
        with self.lyricist.pen(rng, settings) as pen:
            plan = self._plan(pen, page, song, outline)
            request = plan.page.request
            if (sentiment := request.sentiment) and (strength := habits.guidance * settings.strength):
                song.hear = lambda texts: strength * self.classifier.log_probabilities(texts, sentiment)
            lines = _LyricInProgress(pen, song, plan, outline, settings.on_line).written()
        sung = [word.plain for line in lines for word in line.words]
        if left_out := [each.text for each in plan.phrases if each.kind == "name" and not each.is_in(sung)]:
            warnings.warn(
                f"the song has no room for {', '.join(left_out)}: ask for more lines", SlmgWarning, 2
            )
        filled = [
            replace(old, given=new, length=new.syllables)
            for old, new in zip(outline.lines, lines, strict=True)
        ]
        first = outline.lines[0].given
        title = plan.hook.title if plan.hook else first.text if first else ""
        return replace(outline.with_lines(filled), title=title), request


class _LyricInProgress:
    """A line that awaits its rhyme keeps spares, and gives way to one that has a more natural rhyme."""

    def __init__(
        self, pen: Pen, song: SongJudge, plan: LyricPlan, outline: Outline, on_line: OnLine | None
    ) -> None:
        self.pen, self.song, self.plan, self.outline, self.on_line = pen, song, plan, outline, on_line
        self.goals = Goals(outline, plan, song.habits)
        self.chosen: list[Offer] = []
        self.headings: dict[int, str] = {}  # by the line that each stands before
        self.spares: dict[int, list[Offer]] = {}  # by line
        self.told = 0  # lines that `on_line` is past

    def _page(self, chosen: Sequence[Offer]) -> Page:
        page = self.plan.page
        for at in range(len(chosen) + 1):
            if at in self.headings:
                page = page.with_row(self.headings[at], is_sung=False)
            if at < len(chosen):
                page = page.with_row(chosen[at].line.text + chosen[at].mark)
        return page

    def _goal(self, chosen: Sequence[Offer]) -> LineGoal:
        return self.goals.after([offer.line for offer in chosen])

    def _is_poor(self, offer: Offer, goal: LineGoal) -> bool:
        """A rhyme that nobody asked for may be missed, and is not worth a second search."""
        if goal.rhyme and not goal.is_rhyme_asked:
            return False
        return offer.misses_rhyme or offer.score < self.song.habits.poor_line

    def _offers(self, goal: LineGoal, effort: float | None = None) -> list[Offer]:
        is_hard = goal.rhyme or goal.needed or len(goal.lengths) == 1
        effort = effort or (_HARD_EFFORT if is_hard else _EFFORT)
        return self.pen.lines(self._page(self.chosen), LineJudge(self.song, goal), effort)

    def _opening_with_phrase(self, goal: LineGoal, effort: float | None = None) -> list[Offer]:
        """Lines that open with the phrase that this one needs."""
        return self._offers(replace(goal, opening=goal.needed[0].opening, needed=()), effort)

    def _may_open_with_hook(self, goal: LineGoal) -> bool:
        """Not if it has a tune to fit. The judge does not weigh an opening, so it is asked beforehand."""
        hook = self.plan.hook
        if not (hook and goal.needed == (hook,) and goal.opens_stanza) or goal.opening or goal.accents:
            return False
        return LineJudge(self.song, goal).read(hook.opening).score > REFUSED

    def _search(self, goal: LineGoal) -> list[Offer]:
        """Lines for this goal, the best first. A chorus is first tried with its hook as its opening words.

        If a search finds nothing good, a wider one follows. If there is still nothing, the line opens with
        the phrase that it needs, and at last it does without a name or a hook.
        """
        if self._may_open_with_hook(goal):
            offers = self._opening_with_phrase(goal)
            if offers and not self._is_poor(offers[0], goal):
                return offers
        offers = self._offers(goal)
        if not offers or self._is_poor(offers[0], goal):
            offers = sorted([*offers, *self._offers(goal, _LAST_EFFORT)], key=lambda each: -each.score)
        if not offers and goal.needed and not goal.opening:
            offers = self._opening_with_phrase(goal, _LAST_EFFORT)
        included = tuple(each for each in goal.needed if each.kind == "included")
        if not offers and included != goal.needed:
            offers = self._offers(replace(goal, needed=included), _LAST_EFFORT)
        if not offers:
            raise SlmgError(f"the lyricist found no words that fit line {len(self.chosen) + 1}")
        return offers

    def _fit(self, chosen: Sequence[Offer], offer: Offer) -> float:
        """The rules' score for a line after these."""
        is_written = self.outline.lines[len(chosen)].free
        return LineJudge(self.song, self._goal(chosen)).finished(offer.line.text) if is_written else 0.0

    def _with_spare(self, partner: int, spare: Offer) -> list[Offer] | None:
        """The lines so far with a spare in its place, if those after it follow about as well."""
        version = [*self.chosen[:partner], spare, *self.chosen[partner + 1 :]]
        for at in range(partner + 1, len(version)):
            if self._fit(version[:at], version[at]) < self._fit(self.chosen[:at], version[at]) - _WORSE_FIT:
                return None
        return version

    def _answers(self, partner: int) -> list[Offer]:
        """Lines that rhyme with line `partner`, or with a spare, which then takes that line's place."""
        drafts = (self._with_spare(partner, spare) for spare in self.spares.pop(partner, []))
        versions = [self.chosen, *filter(None, drafts)]
        spare_rhymes = tuple(
            (each[partner].line.words[-1], self.chosen[partner].score - each[partner].score)
            for each in versions[1:]
        )
        goal = replace(self._goal(self.chosen), spare_rhymes=spare_rhymes)
        judge, by_version = LineJudge(self.song, goal), defaultdict(list)
        for offer in self._search(goal):
            version = judge.best_rhyme(offer.line.words[-1])[1]
            if self._fit(versions[version], offer) > REFUSED:
                by_version[version].append(offer)
        if not by_version:
            return self._search(self._goal(self.chosen))
        version, offers = next(iter(by_version.items()))
        self.chosen = versions[version]
        return offers

    def _add_line(self) -> None:
        at = len(self.chosen)
        outlined, partner = self.outline.lines[at], self.goals.partners[at]
        if outlined.given and not outlined.free:
            self.spares = {line: spares for line, spares in self.spares.items() if line != partner}
            self.chosen.append(Offer(0.0, outlined.given, "", False))
            return
        best, *others = self._search(self._goal(self.chosen)) if partner is None else self._answers(partner)
        self.chosen.append(best)
        if outlined.is_answered and not outlined.rhyme:
            by_sound = {best.line.words[-1].rhyme: best}
            for offer in others:
                if offer.score >= best.score - _SPARE:
                    by_sound.setdefault(offer.line.words[-1].rhyme, offer)
            self.spares[at] = list(by_sound.values())[1 : 1 + _MOST_SPARES]

    def _tell(self) -> None:
        """Give `on_line` the lines that no spare can still replace."""
        final = min((at for at, spares in self.spares.items() if spares), default=len(self.chosen))
        for at in range(self.told, final):
            if self.on_line and self.outline.lines[at].free:
                self.on_line(self.chosen[at].line.text)
        self.told = max(self.told, final)

    def written(self) -> list[Line]:
        verses, is_quiet = 0, True if self.on_line else None  # tqdm is quiet by itself away from a terminal
        with tqdm(
            desc="Writing", total=len(self.outline.lines), delay=2, leave=False, disable=is_quiet
        ) as bar:
            for stanza in self.outline.stanzas:
                if self.song.habits.chats:
                    is_open = not any(line.given for line in stanza.lines)
                    page = self._page(self.chosen)
                    self.headings[len(self.chosen)] = section_heading(
                        self.pen, page, stanza.name, verses, is_open
                    )
                verses += stanza.name in ("verse", "")
                for _ in stanza.lines:
                    self._add_line()
                    self._tell()
                    bar.update()
        return [offer.line for offer in self.chosen]
