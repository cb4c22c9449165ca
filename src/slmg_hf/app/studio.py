"""The demo's tasks by name, and the queue that each waits in."""

from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from functools import partial
from inspect import signature
from typing import Any

from slmg_hf import formats
from slmg_hf.app import editing, limits, opening, rendering, writing
from slmg_hf.app.queues import Event, Queue, sentence
from slmg_hf.app.upgrade import Upgrade
from slmg_hf.errors import SlmgError
from slmg_hf.music.key import MODES, Key
from slmg_hf.request import METER_NAMES
from slmg_hf.song import ACCOMPANIMENTS, STYLES, VOICES
from slmg_hf.songwriting.pipeline import SongPipeline

Task = Callable[..., Iterator[Event]]

# Each kind of work has a queue of its own, with so many workers, so that quick work never waits for slow.
_AT_ONCE = {"lyricist": 1, "composer": 2, "edits": 4, "uploads": 2, "sound": 2, "files": 2, "stems": 1}
_WITH_MODELS: dict[str, Task] = {
    "compose": writing.compose,
    "melody": writing.melody,
    "rewrite": writing.rewrite,
    "continue_song": writing.continue_song,
}
_WITHOUT_MODELS: dict[str, tuple[str, Task]] = {
    "edit": ("edits", editing.edit),
    "retype": ("edits", editing.retype),
    "harmonize": ("edits", editing.harmonize),
    "score": ("edits", rendering.score),
    "open_link": ("edits", opening.open_link),
    "open_file": ("uploads", opening.open_file),
    "sound": ("sound", rendering.sound),
    "export": ("files", rendering.export),
    "export_stems": ("stems", rendering.export_stems),
}
TASKS = (*_WITH_MODELS, *_WITHOUT_MODELS)


def _started(task: Task, arguments: dict[str, Any]) -> Iterator[Event]:
    try:
        signature(task).bind(**arguments)
    except TypeError as error:
        raise SlmgError(f"the request is wrong: {error}") from error
    if "song" in arguments:
        arguments["song"] = limits.read_song(arguments["song"])
    return task(**arguments)


class Studio:
    """One pipeline for all visitors. It remembers nothing of any: each request brings its song along."""

    def __init__(
        self, write: SongPipeline, notice: str = "", larger: Callable[[], SongPipeline] | None = None
    ) -> None:
        """`larger` gives the pipeline of the large lyricist, if visitors are to be offered that."""
        self.write, self.notice = write, notice
        self.upgrade = Upgrade(partial(self._switch, larger)) if larger else None
        self._queues = {name: Queue(count) for name, count in _AT_ONCE.items()}

    def _switch(self, larger: Callable[[], SongPipeline]) -> None:
        self.write, self.notice = larger(), ""

    def perform(self, name: str, arguments: Mapping[str, Any]) -> AsyncGenerator[Event]:
        """`name` is one of `TASKS`. An argument that is None counts as left out."""
        given = {key: value for key, value in arguments.items() if value is not None}
        if name in _WITH_MODELS:
            has_its_words = name == "melody" or given.get("part") == "tune"
            queue = "lyricist" if self.write.writer and not has_its_words else "composer"
            task: Task = partial(_WITH_MODELS[name], self.write)
        else:
            queue, task = _WITHOUT_MODELS[name]
        return self._queues[queue].run(partial(_started, task, given))

    def stop(self) -> None:
        for queue in self._queues.values():
            queue.stop_all()

    def setup(self) -> dict[str, Any]:
        """What the page's fields offer."""
        usual = writing.usual_search(self.write)
        return {
            "model": self.write.name,
            "notice": self.notice,
            "hasLyricist": bool(self.write.writer),
            "upgrade": self.upgrade and self.upgrade.state(),
            "choices": {
                "style": STYLES,
                "voice": VOICES,
                "meter": list(METER_NAMES),
                "accompaniment": ACCOMPANIMENTS,
                "key": [str(Key.on(tonic, mode)) for mode in MODES for tonic in range(12)],
            },
            "search": {name: getattr(usual, name) for name in limits.search_ranges(usual)},
            "upload": {
                "kinds": formats.READABLE,
                "bytes": limits.MAX_UPLOAD_BYTES,
                "tooLarge": sentence(limits.TOO_LARGE),
            },
        }
