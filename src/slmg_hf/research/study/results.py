"""The answers as the thesis's Tables 5.5 to 5.8, and as Kaur and Rahurkar's count."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from slmg_hf.research.evaluation.intervals import crossed_mean, crossed_percentage, percentage
from slmg_hf.research.study.questions import MELODY, MUSICIANSHIP, RATINGS, WORDS
from slmg_hf.research.study.store import Answer, Listener, Study
from slmg_hf.tables import Cell, Table, by_row


class Result(NamedTuple):
    name: str
    caption: str
    table: Table
    system: str | None = None  # if it is about only one


def _heard(answers: Sequence[Answer]) -> tuple[list[int], list[int]]:
    return [each.listener for each in answers], [each.song for each in answers]


def _listeners(listeners: Sequence[Listener]) -> Table:
    groups = {"Began": listeners, "Finished": [each for each in listeners if each.has_finished]}
    return {
        name: {
            "Listeners": len(group),
            **_counts(MUSICIANSHIP.choices, [each.musicianship for each in group]),
        }
        | ({"Average musicianship": fmean(each.musicianship for each in group)} if group else {})
        for name, group in groups.items()
    }


def _counts(choices: Mapping[str, str], values: Sequence[int]) -> dict[str, Cell]:
    return {choice: values.count(int(choice)) for choice in choices}


def _accuracy(answers: Sequence[Answer]) -> dict[str, Cell]:
    column: dict[str, Cell] = {}
    for question, part in ((WORDS, "lyrics"), (MELODY, "melodies")):
        for sentiment, label in question.choices.items():
            asked = [
                each for each in answers if (each.question, each.sentiment) == (question.name, sentiment)
            ]
            hits = [each.answer == sentiment for each in asked]
            column[f"{label} {part}"] = crossed_percentage(hits, *_heard(asked))
    return column


def _ratings(answers: Sequence[Answer]) -> Table:
    table = Table()
    for question in RATINGS:
        asked = [each for each in answers if each.question == question.name]
        scores = [int(each.answer) for each in asked]
        table[question.text] = _counts(question.choices, scores)
        table[question.text]["Average"] = crossed_mean(scores, *_heard(asked), (1, len(question.choices)))
    return table


def _majorities(answers: Sequence[Answer]) -> dict[str, Cell]:
    votes = defaultdict(list)
    for each in answers:
        if each.question == MELODY.name and each.sentiment:
            votes[each.song].append(each.answer == each.sentiment)
    matched = [fmean(song) > 0.5 for song in votes.values()]
    return {"Songs": len(matched), "Matched": sum(matched), "Matched, %": percentage(matched)}


def results(study: Study) -> list[Result]:
    """Every answer counts, whether or not its listener finished."""
    candidates, listeners, answers = study.read()
    names = dict.fromkeys(candidate.system for candidate in candidates)
    systems = {name: [each for each in answers if each.system == name] for name in names}
    return [
        Result("Listeners", "Their musicianship goes from 1 (none) to 5 (a degree).", _listeners(listeners)),
        Result(
            "Table 5.5",
            "Answers that gave the intended sentiment, in %, with 95% intervals by listener and song.",
            by_row({name: _accuracy(own) for name, own in systems.items()}),
        ),
        *(
            Result(
                f"Table 5.{number}",
                f"Ratings of {name}, from 1 (very bad) to 5 (very good), with 95% intervals as in 5.5.",
                _ratings(own),
                name,
            )
            for number, (name, own) in enumerate(systems.items(), start=6)
        ),
        Result(
            "Kaur and Rahurkar",
            "Songs whose melody most listeners heard as intended, with 95% intervals by song.",
            {name: _majorities(own) for name, own in systems.items()},
        ),
    ]
