"""Loading the demo's model, and serving its page."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from slmg_hf import pipeline
from slmg_hf.app.queues import forward_warnings, sentence
from slmg_hf.app.routes import build_app
from slmg_hf.app.studio import Studio
from slmg_hf.checkpoints.default import could_have_songwriter, default_model
from slmg_hf.checkpoints.names import LYRICIST, SONGWRITER
from slmg_hf.errors import SlmgError
from slmg_hf.render import score, singing
from slmg_hf.song import VOICES

_THIS_MACHINE, _USUAL_PORT = "127.0.0.1", 7860
_OTHER_PORT = (
    f"A browser keeps songs for one address, so any from port {_USUAL_PORT} will not be listed here."
)


def open_studio(model: str | None = None, device: str | None = None, is_shared: bool = False) -> Studio:
    """A model that the user named is never swapped. The default is the best that can be had.

    The large lyricist fills the server's disk and memory, so a studio that `is_shared` offers it to nobody.
    """
    name, notice = default_model() if model is None else (model, "")
    if notice := notice and sentence(notice):
        print(notice, file=sys.stderr)
    write = pipeline(name, device=device)
    if is_shared:
        return Studio(write)  # the notice is advice for its owner
    if model is None and name == LYRICIST and could_have_songwriter():
        return Studio(write, larger=partial(pipeline, SONGWRITER, device=device))
    return Studio(write, notice)


def _warm_up(studio: Studio) -> None:
    """So that the first visitor waits for nothing that loads lazily, such as the singing voices."""
    song = studio.write(lines=1, seed=0)
    score.inline(song)
    for voice in VOICES:
        if not singing.can_sing(replace(song, voice=voice)):
            break


@contextmanager
def serving(studio: Studio, host: str | None = _THIS_MACHINE, port: int | None = None) -> Iterator[str]:
    """Yields the page's address. A `host` of None leaves it to Gradio, as a Space needs."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    app = build_app(studio)
    try:
        _, address, _ = app.launch(
            server_name=host,
            server_port=port,
            share=False,
            quiet=True,
            prevent_thread_lock=True,
            enable_monitoring=False,
            run_history=False,
            ssr_mode=False,
        )
    except OSError as error:
        raise SlmgError(f"port {port or _USUAL_PORT} is not free: choose another with --port") from error
    try:
        yield address
    finally:
        studio.stop()
        app.get_blocks().close(verbose=False)


def serve(
    model: str | None = None,
    host: str | None = _THIS_MACHINE,
    port: int | None = None,
    device: str | None = None,
) -> None:
    """Serve until the process is stopped."""
    studio = open_studio(model, device, is_shared=host != _THIS_MACHINE)
    _warm_up(studio)
    forward_warnings()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with serving(studio, host, port) as address, suppress(KeyboardInterrupt):
        print(f"The demo is at {address} until you press Ctrl+C", flush=True)
        if port is None and host and f":{_USUAL_PORT}/" not in address:
            print(_OTHER_PORT, file=sys.stderr)
        while True:
            time.sleep(60)
