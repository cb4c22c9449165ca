"""The offer of the large lyricist, to someone who runs the studio on their own machine."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants
from huggingface_hub.file_download import repo_folder_name

from slmg_hf.app.queues import Event
from slmg_hf.checkpoints import songwriter

_log = logging.getLogger(__name__)


def _downloaded_bytes() -> int:
    """Unfinished files count too."""
    folder = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=songwriter.BASE, repo_type="model"))
    total = 0
    for file in folder.glob("blobs/*"):
        with suppress(OSError):  # it has just been finished, and renamed
            total += file.stat().st_size
    return min(total, songwriter.DOWNLOAD_BYTES)


class Upgrade:
    """`install` downloads the lyricist and puts it to work. It goes on if the visitor who asked leaves."""

    def __init__(self, install: Callable[[], None]) -> None:
        self._install, self._lock = install, threading.Lock()
        self._stage, self._problem = "offered", ""

    def start(self) -> None:
        with self._lock:
            if self._stage == "offered":
                self._stage, self._problem = "downloading", ""
                threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        try:
            self._install()
            self._stage = "ready"
        except Exception as error:  # its message may name the server's folders, so only the log has it
            _log.error("the large lyricist could not be installed: %s", error)
            self._stage, self._problem = "offered", "It could not be installed. The server's log says why."

    def state(self) -> Event:
        is_converting = self._stage == "downloading" and songwriter.has_base()
        return {
            "stage": "preparing" if is_converting else self._stage,
            "problem": self._problem,
            "bytes": songwriter.DOWNLOAD_BYTES,
            "disk": songwriter.DOWNLOAD_BYTES + songwriter.CONVERTED_BYTES,
            "downloaded": _downloaded_bytes(),
        }
