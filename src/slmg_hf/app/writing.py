"""The tasks that need the models. Each yields a "sheet" for every take, as soon as it is written."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch

from slmg_hf.app import limits
from slmg_hf.app.editing import line_numbers
from slmg_hf.app.queues import Event, sentence, tell
from slmg_hf.app.sheets import sheet_of
from slmg_hf.checks import check_number
from slmg_hf.composing.analysis import notes_by_syllable
from slmg_hf.editing.revising import Choice
from slmg_hf.errors import SlmgError
from slmg_hf.models.features import heard_features
from slmg_hf.request import SearchSettings, split_options
from slmg_hf.song import Song
from slmg_hf.songwriting.pipeline import SongPipeline
from slmg_hf.text.sheet import read_sheet

BOTH_MOODS = "both"


def usual_search(write: SongPipeline) -> SearchSettings:
    return split_options({}, vars(write.model.generation_config))[1]


@torch.no_grad()
def confidence(write: SongPipeline, song: Song) -> list[tuple[str, float]]:
    """Each syllable, and the probability that the song up to there is positive."""
    classifier = write.bundle.classifier
    features = heard_features(song, classifier.lexicon)
    ids = (torch.as_tensor(features[name])[None] for name in ("input_ids", "word_ids", "note_ids"))
    odds = classifier.reader(*(each.to(classifier.device) for each in ids))[0]
    sung = (notes for line in song.lines for notes in notes_by_syllable(line))
    return list(zip((notes[0].syllable for notes in sung), odds.sigmoid().tolist(), strict=True))


def _takes(write: SongPipeline, task: Callable[..., Song], options: dict[str, Any]) -> Iterator[Event]:
    """Takes have one seed after another, as with the pipeline's `count`. Both moods share a seed."""
    count, compares = options.pop("takes", 1), options.get("sentiment") == BOTH_MOODS
    check_number("takes", count, 1, limits.MAX_TAKES)
    if compares:
        del options["sentiment"]
    seed = limits.checked_request(options, usual_search(write)).seed
    moods: list[dict[str, Any]] = [{"seed": seed, "sentiment": mood} for mood in ("positive", "negative")]
    takes = moods if compares else [{"seed": seed + number} for number in range(count)]
    for number, own in enumerate(takes, 1):
        yield {"take": number, "of": len(takes)}
        song = task(**options | own, on_line=lambda line: tell({"line": line}))
        yield {"sheet": sheet_of(song), "confidence": confidence(write, song) if compares else None}


def compose(write: SongPipeline, /, words: str = "", **options: Any) -> Iterator[Event]:
    limits.check_typed(words)
    limits.check_syllables(words)
    return _takes(write, partial(write, words), options)


def melody(write: SongPipeline, /, words: str = "", **options: Any) -> Iterator[Event]:
    limits.check_typed(words)
    if not words.strip():
        raise SlmgError("type or paste a lyric first")
    sheet = read_sheet(words)
    limits.check_syllables(sheet.text)
    yield from ({"notice": sentence(notice)} for notice in sheet.notices)
    yield from _takes(write, partial(write.melody, sheet), options)


def rewrite(
    write: SongPipeline,
    /,
    song: Song,
    part: str = "words",
    lines: Sequence[int] | None = None,
    locked: Sequence[int] = (),
    only_here: bool = False,
    **options: Any,
) -> Iterator[Event]:
    """Without `lines`, all that are not locked."""
    kept, everything = line_numbers(song, locked), range(1, len(song.lines) + 1)
    chosen = sorted(set(everything if lines is None else line_numbers(song, lines)) - set(kept))
    if not chosen:
        raise SlmgError("every line is locked: unlock those to rewrite")
    if part == "words" and len(chosen) == len(everything) and (options.get("about") or not song.lyrics):
        yield from _takes(write, partial(write.lyrics, song), options)  # a new lyric, with a title of its own
        return
    choice = Choice(frozenset(line - 1 for line in chosen), frozenset(line - 1 for line in kept))
    if not only_here and choice.is_all_kept(song, part):
        only_here = True
        yield {"notice": "This comes again in a locked line, which stays as it was."}
    yield from _takes(
        write, partial(write.rewrite, song, chosen, part, keep=kept, only_here=only_here), options
    )


def continue_song(write: SongPipeline, /, song: Song, lines: int = 4, **options: Any) -> Iterator[Event]:
    return _takes(write, partial(write.continue_song, song), options | {"lines": lines})
