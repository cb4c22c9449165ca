"""What each line of an outline is asked to do, given the lines before it. Scores are in nats."""

from collections.abc import Sequence

from slmg_hf.errors import SlmgError
from slmg_hf.lyrics.habits import Habits
from slmg_hf.lyrics.judge import LineGoal
from slmg_hf.lyrics.outline import Outline
from slmg_hf.lyrics.phrases import Phrase
from slmg_hf.lyrics.planning import LyricPlan, phrase
from slmg_hf.lyrics.song_judge import words_of
from slmg_hf.text import Line, Word, read_words

_SHORTER, _LONGER = 1, 2  # syllables by which a line may miss a length that nobody asked for
_OFF_AIM, _OFF_TUNE = 0.8, 1.5  # against each of those, and in a verse that shares an earlier one's tune
_WORTH = {"included": 4.0, "name": 2.0, "hook": 2.0, "fact": 1.5}  # of singing one, while there is no hurry
_HURRY = 4.0  # more, when as many are waiting as there are lines left
_MOST_WISHED = 4  # phrases in one line


def _section_names(outline: Outline) -> list[str]:
    """One for each line."""
    return [stanza.name for stanza in outline.stanzas for _ in stanza.lines]


def _hook_line(outline: Outline) -> int | None:
    """The first open line of the chorus."""
    names = _section_names(outline)
    return next((at for at, line in enumerate(outline.lines) if names[at] == "chorus" and line.free), None)


class Goals:
    def __init__(self, outline: Outline, plan: LyricPlan, habits: Habits) -> None:
        self.lines, self.habits, self.request = outline.lines, habits, plan.page.request
        self.is_exact = bool(self.request.syllables or self.request.line_syllables)
        self.is_rhyme_asked = bool(self.request.rhyme or plan.page.draft)  # a draft's rhymes must hold
        self.places = [at for stanza in outline.stanzas for at in range(len(stanza.lines))]  # in its stanza
        self.partners = [
            None if line.rhymes_with is None else at - self.places[at] + line.rhymes_with
            for at, line in enumerate(self.lines)
        ]
        firsts: dict[tuple[str, int], int] = {}
        places_in_sections = zip(_section_names(outline), self.places, strict=True)
        # For each line, the first that is sung to the same tune.
        self.tune_from = [firsts.setdefault(place, at) for at, place in enumerate(places_in_sections)]

        included = [each for text in self.request.include for each in phrase(text, "included", self.request)]
        self.hook, self.hook_line = plan.hook, _hook_line(outline)
        self.phrases = [
            *included,
            *plan.phrases,
            *([plan.hook] if plan.hook and self.hook_line is None else []),
        ]
        self.deadlines = self._deadlines(
            phrase(outline.title, "hook", self.request) if plan.page.draft else []
        )

    @staticmethod
    def hook_room(outline: Outline) -> int:
        """The syllables that the hook's line has free."""
        at = _hook_line(outline)
        return max(line.free for line in outline.lines) if at is None else outline.lines[at].free

    def _deadlines(self, titles: list[Phrase]) -> dict[int, Phrase]:
        """The line that must sing each phrase, if none has by then.

        Best is the line that had it before. Next is one with room to spare, no hook and no rhyme, and late.
        """
        given = [words_of(line.given) for line in self.lines]
        due = [each for each in self.phrases if each.kind in ("included", "name")]
        due.sort(key=lambda each: (each.kind != "included", -each.syllables))
        due += [each for each in titles if any(each.is_in(words_of(line.replaces)) for line in self.lines)]
        deadlines: dict[int, Phrase] = {}
        for each in due:
            if any(map(each.is_in, given)):
                continue
            costs = {
                at: (
                    not each.is_in(words_of(line.replaces)),
                    line.free == each.syllables,
                    at == self.hook_line and self.hook is not None,
                    line.rhymes_with is not None or bool(line.rhyme),
                    -at,
                )
                for at, line in enumerate(self.lines)
                if at not in deadlines and line.free >= each.syllables
            }
            if costs:
                deadlines[min(costs, key=costs.__getitem__)] = each
            elif each.kind == "included":
                raise SlmgError(f"there is no room to include {each.text!r}: ask for a longer song")
        return deadlines

    def _wanted(self, before: Sequence[Line]) -> tuple[tuple[Phrase, ...], dict[Phrase, float]]:
        """The phrase that the next line needs, if any, or else those that it might have."""
        at = len(before)
        sung = [*map(words_of, before), *(words_of(line.given) for line in self.lines[at:])]
        if (due := self.deadlines.get(at)) and not any(map(due.is_in, sung)):
            return (due,), {}
        if self.hook and at == self.hook_line:
            return (self.hook,), {}
        if self.hook and self.hook_line is not None and at < self.hook_line:
            sung.append(self.hook.words)
        waiting = [each for each in self.phrases if not any(map(each.is_in, sung))]
        hurry = _HURRY * min(1, len(waiting) / sum(bool(line.free) for line in self.lines[at:]))
        return (), {each: _WORTH[each.kind] + hurry for each in waiting[:_MOST_WISHED]}

    def _rhyme(self, before: Sequence[Line]) -> Word | None:
        partner, later = self.partners[len(before)], self.lines[len(before)].rhyme
        if later:
            return read_words([later], self.request.say)[0]
        return None if partner is None else before[partner].words[-1]

    def after(self, before: Sequence[Line]) -> LineGoal:
        at, habits = len(before), self.habits
        line, shares_tune = self.lines[at], self.tune_from[at] < at
        aim, given = line.length, line.length - line.free
        if self.is_exact or line.accents:
            lengths = range(aim, aim + 1)
        else:
            lengths = range(max(given + 1, aim - _SHORTER), aim + _LONGER + 1)
            if shares_tune and before[self.tune_from[at]].syllables in lengths:
                aim = before[self.tune_from[at]].syllables
        needed, wished = self._wanted(before)
        ends_stanza = self.places[at + 1 : at + 2] in ([], [0])
        return LineGoal(
            lengths,
            aim,
            _OFF_TUNE if shares_tune else _OFF_AIM,
            opening=line.given.text if line.given else "",
            before=tuple(map(words_of, before)),
            elsewhere=(words_of(line.replaces), *(words_of(later.given) for later in self.lines[at + 1 :])),
            accents=line.accents,
            rests_after=line.rests_after,
            rhyme=self._rhyme(before),
            insistence=habits.asked_rhyme if self.is_rhyme_asked else habits.usual_rhyme,
            is_rhyme_asked=self.is_rhyme_asked,
            is_answered=line.is_answered,
            needed=needed,
            wished=wished,
            opens_stanza=self.places[at] == 0,
            sure_stop=habits.sure_stops[ends_stanza],
        )
