"""The pipeline: a request in, a Song out. The command line and the demo go through it too."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
from transformers import Pipeline

import slmg_hf.registry  # noqa: F401
from slmg_hf import editing
from slmg_hf.checkpoints.contents import MODEL_FILES, take_hub_options
from slmg_hf.checkpoints.pushing import PrivateByDefault
from slmg_hf.checks import as_list, check_choice, check_number, refusal
from slmg_hf.editing.mentions import with_mentions_in_step
from slmg_hf.editing.revising import Choice
from slmg_hf.errors import SlmgError, SlmgWarning
from slmg_hf.lyrics.finished import outline_lyric, sheet_of, with_rest_of_sheet
from slmg_hf.lyrics.local import open_lyricist
from slmg_hf.lyrics.outline import Outline
from slmg_hf.lyrics.protocols import Lyricist
from slmg_hf.lyrics.typed_music import as_typed
from slmg_hf.lyrics.writer import LyricWriter
from slmg_hf.models.generation import ending
from slmg_hf.models.judge import SentimentJudge
from slmg_hf.models.modeling import SlmgForSongGeneration
from slmg_hf.models.output import SlmgGenerateOutput
from slmg_hf.models.standard_options import (
    LENGTHS,
    STOPS,
    WATCHING,
    in_our_names,
    read_request,
    with_defaults,
)
from slmg_hf.music.key import Key
from slmg_hf.music.style import with_style
from slmg_hf.music.transposition import transposed
from slmg_hf.request import (
    MAX_LINES,
    MAX_SONGS,
    MAX_SYLLABLES,
    Request,
    SearchSettings,
    chosen_options,
)
from slmg_hf.search.watching import UNWATCHED, Watchers
from slmg_hf.song import SENTIMENTS, Song
from slmg_hf.songwriting import continuing, harmonizing
from slmg_hf.songwriting.rewriting import Rewriter
from slmg_hf.text.sheet import Sheet
from slmg_hf.text.title import title_of

TASK = "song-generation"
PARTS = ("words", "tune", "both")
_FIXED_BY_THE_SONG = "syllables line_syllables form meter voice chords"


@dataclass(frozen=True)
class _Openings:
    """Texts that the stock `__call__` takes as one input. It would go through a list one by one."""

    texts: Sequence[Any]


class SongPipeline(PrivateByDefault, Pipeline):
    """Options are those of `generate`. With `count`, a list of songs comes back."""

    model: SlmgForSongGeneration
    _load_processor = _load_tokenizer = _load_image_processor = _load_feature_extractor = False
    _replaces = MODEL_FILES

    def __init__(
        self, *args: Any, lyricist: Lyricist | None = None, name: str | None = None, **kwargs: Any
    ) -> None:
        where = take_hub_options(kwargs)
        super().__init__(*args, **kwargs)
        self.name, self.bundle = name or self.model.name_or_path, self.model.bundle
        classifier = SentimentJudge(self.bundle.classifier.to(self.device))
        if not lyricist and (folder := self.model.lyricist_folder):
            lyricist = open_lyricist(folder, self.device, self.model.dtype, **where)
        self.writer = LyricWriter(lyricist, self.bundle.word_rules, classifier) if lyricist else None

    def _save(self, folder: Path, *args: Any, **kwargs: Any) -> None:
        """The model brings its lyricist along. The stock method would also copy this module."""
        self.model.save_pretrained(folder, *args, **kwargs)

    def __call__(self, inputs: str | Iterable[str] = "", **options: Any) -> Any:
        """Write a song that starts with these words, or one for each of a list, all in one search."""
        is_list = isinstance(inputs, Iterable) and not isinstance(inputs, str)
        with ending(self._with_defaults(options).get("streamer")):
            texts = as_list("the words", inputs, MAX_SONGS, str) if is_list else [inputs]
            written = super().__call__(_Openings(texts), **options)
        return written if is_list else written[0]

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        given = in_our_names(options)
        read_request({"seed": 0} | with_defaults(given))
        return given, {}, {}

    def _with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        """Those that the pipeline was made with, and the count that the model asks for."""
        count = self.model.can_generate() and self.model.generation_config.num_return_sequences
        several = {"count": count} if count and count != 1 else {}
        return several | self._preprocess_params | in_our_names(options)

    def _options(self, **options: Any) -> tuple[list[Request], SearchSettings]:
        return self.model.read_options(
            with_defaults(options, self.model.generation_config), bool(self.writer)
        )

    def preprocess(self, openings: _Openings, **options: Any) -> dict[str, Any]:
        count = self._with_defaults(options).get("count")
        options = with_defaults(options, self.model.generation_config)
        if self.writer and options.keys().isdisjoint(LENGTHS):
            options["form"] = self.writer.form(read_request({"seed": 0} | options)[0])
        return {"count": count, "songs": self.model.outline_songs(openings.texts, options, bool(self.writer))}

    def _compose(
        self,
        outlines: Sequence[Outline],
        requests: Sequence[Request],
        settings: SearchSettings,
        watchers: Watchers = UNWATCHED,
    ) -> SlmgGenerateOutput:
        if self.writer:
            written = [self.writer.write(*each, settings) for each in zip(outlines, requests, strict=True)]
            outlines, requests = [outline for outline, _ in written], [request for _, request in written]
        return replace(self.model.compose(outlines, requests, settings, watchers), model=self.name)

    def _forward(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return {"count": inputs["count"], "output": self._compose(*inputs["songs"])}

    def postprocess(self, outputs: dict[str, Any]) -> Any:
        songs = self.bundle.processor.batch_decode(outputs["output"])
        count = outputs["count"]
        return songs if count is None else [songs[at : at + count] for at in range(0, len(songs), count)]

    def melody(self, lyric: str | Sheet, **options: Any) -> Any:
        """Set a lyric to music, with its words unchanged. Left out, the sentiment is read from them."""
        _refuse(options, "melody", "syllables lines line_syllables form rhyme about include like")
        options = self._with_defaults(options)
        requests, settings = self._options(**options)
        sheet = sheet_of(lyric)
        sheet, asked = as_typed(sheet, requests[0])
        outline = outline_lyric(sheet, asked)
        if asked.sentiment is None:
            words = "\n".join(line.given.text for line in outline.lines if line.given)
            sentiment = SENTIMENTS[self.bundle.classifier.positive_probability([words])[0] > 0.5]
            asked = replace(asked, sentiment=sentiment)
        requests = [replace(asked, seed=request.seed) for request in requests]
        output = self._compose([outline] * len(requests), requests, settings)
        composed = self.bundle.processor.batch_decode(output)
        songs = [with_rest_of_sheet(song, sheet, asked) for song in composed]
        return songs[0] if options.get("count") is None else songs

    def lyrics(self, tune: Song, **options: Any) -> Any:
        """Write new words for a tune, with its notes unchanged."""
        _refuse(options, "lyrics", f"lines part keep only_here {_FIXED_BY_THE_SONG}")
        _check_song(tune)
        return self.rewrite(replace(tune, title=""), range(1, len(tune.lines) + 1), "words", **options)

    def rewrite(
        self,
        song: Song,
        lines: int | Iterable[int] | None = None,
        part: str = "words",
        *,
        keep: int | Iterable[int] | None = None,
        only_here: bool = False,
        **options: Any,
    ) -> Any:
        """Write the "words", the "tune" or "both" of some `lines` again, or of all but those to `keep`.

        Lines count from 1. Unless `only_here`, a line's returns are rewritten or kept with it.
        """
        _refuse(options, "rewrite", _FIXED_BY_THE_SONG)
        check_choice("part", "" if part is None else part, PARTS)
        _check_song(song)
        for name in _given(options, "about include rhyme like") if part == "tune" else ():
            warnings.warn(f"{name} is for new words, and only the tune is rewritten", SlmgWarning, 2)
        choice = Choice.of(song, lines, part, keep, only_here)
        requests, settings = self._options_for(song, options)
        songs = [self._rewritten(song, choice, part, each, settings) for each in requests]
        return songs[0] if self._with_defaults(options).get("count") is None else songs

    def continue_song(self, song: Song, lines: int = 4, **options: Any) -> Any:
        """Add so many lines, and leave those that the song has unchanged. A wordless tune stays wordless."""
        _refuse(options, "continue", "syllables line_syllables form meter voice")
        _check_song(song)
        check_number("lines", lines, 1, MAX_LINES)
        for name in () if song.lyrics else _given(options, "about include rhyme"):
            warnings.warn(f"{name} is for new words, and this tune has none", SlmgWarning, 2)
        requests, settings = self._options_for(song, options)
        songs = [self._continued(song, int(lines), each, settings) for each in requests]
        return songs[0] if self._with_defaults(options).get("count") is None else songs

    def _continued(self, song: Song, count: int, request: Request, settings: SearchSettings) -> Song:
        song, words = transposed(song, Key.parse(request.key)) if request.key else song, []
        if song.lyrics:
            longer = continuing.with_stand_ins(song, count)
            added = range(len(song.lines), len(longer.lines))
            words = Rewriter(self.model, self.writer, request, settings).words_for(longer, added)
        plan = continuing.plan_more(song, count, words, request, self.bundle.lexicon)
        song = continuing.with_more(song, plan, self.model.search([plan], settings).drafts[0])
        return self._as_asked(song, request, settings, added=count)

    def _options_for(self, song: Song, options: dict[str, Any]) -> tuple[list[Request], SearchSettings]:
        """A song keeps its style, its respellings and, unless it gets a new subject, its sentiment."""
        options = self._with_defaults(options)
        if options.get("sentiment") is None and options.get("about") is None:
            options["sentiment"] = song.sentiment
        options.setdefault("style", song.style)
        requests, settings = self._options(**options)
        return [replace(request, say={**song.say, **request.say}) for request in requests], settings

    def harmonize(self, tune: Song, **options: Any) -> Any:
        """Give chords to a tune, with its notes unchanged. Here `key` says which key they are in."""
        given = _without_none(options)
        if unknown := given.keys() - set(harmonizing.OPTIONS):
            raise SlmgError(f"harmonize has no option {min(unknown)!r}")
        songs = harmonizing.harmonize(tune, **given)
        return songs if "count" in given else songs[0]

    def edit(self, song: Song, **changes: Any) -> Song:
        """Change what is named, and nothing else. `slmg_hf.edit` does the same without a model."""
        if unknown := changes.keys() - signature(editing.edit).parameters.keys():
            raise SlmgError(f"edit has no option {min(unknown)!r}")
        return editing.edit(song, **changes)

    def _rewritten(
        self, song: Song, choice: Choice, part: str, request: Request, settings: SearchSettings
    ) -> Song:
        song = transposed(song, Key.parse(request.key)) if request.key else song
        new = Rewriter(self.model, self.writer, request, settings).rewritten(song, choice, part)
        lines = sorted(at + 1 for at in choice.lines)
        new = with_mentions_in_step(self._as_asked(new, request, settings, rewrote=part, lines=lines), song)
        return replace(new, title=request.title or new.title, brief=request.about or new.brief)

    def _as_asked(self, song: Song, request: Request, settings: SearchSettings, **change: Any) -> Song:
        """A changed song, with the options that concern all of it, and with the change in its origin."""
        given_title = {"title": song.title} if "title" in song.origin else {}
        origin = {"model": self.name, **given_title, **chosen_options(request, settings), **change}
        return replace(
            harmonizing.accompanied(with_style(song, request.style), request.accompaniment),
            title=request.title or song.title or title_of(song.lyrics),
            tempo=request.tempo or song.tempo,
            sentiment=request.sentiment or song.sentiment,
            origin=origin,
            say=request.say,
            brief=request.about or song.brief,
            rhyme=request.rhyme or song.rhyme,
        )


def _check_song(song: Song) -> None:
    if not isinstance(song, Song):
        raise refusal("the song", "a Song, such as read_songs gives", song)
    check_number("the number of notes", len(song.notes), 1, MAX_SYLLABLES)


def _without_none(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _given(options: dict[str, Any], names: str) -> list[str]:
    return [name for name in names.split() if options.get(name) is not None and np.size(options[name])]


def _refuse(options: dict[str, Any], task: str, names: str) -> None:
    if given := _given(options, " ".join([names, *LENGTHS, *STOPS, *WATCHING])):
        raise SlmgError(f"{task} has no option {given[0]!r}")
