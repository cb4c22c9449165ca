"""The models that a command is given: checking their names before torch is imported, and loading them."""

from __future__ import annotations

import argparse
import gc
import warnings
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from slmg_hf.checkpoints.names import COMPOSER, LYRICIST, locate
from slmg_hf.errors import SlmgError, SlmgWarning
from slmg_hf.lyrics.server import ChatServer, is_server

if TYPE_CHECKING:
    from slmg_hf.songwriting.pipeline import SongPipeline


def check_models(*names: str | None) -> None:
    """Refuse, before torch is imported, a name that cannot be a model's."""
    for name in names:
        if name is not None:
            locate(name)


def check_lyricist(lyricist: str | None, model: str | None) -> None:
    if lyricist and is_server(lyricist):
        ChatServer(lyricist, model)
    elif model is not None:
        raise SlmgError("--lyricist-model goes with a server's address in --lyricist")
    else:
        check_models(lyricist)


@cache
def import_models() -> None:
    """The import makes many lasting objects, which the garbage collector would search again and again."""
    gc.disable()
    try:
        import_module("slmg_hf.research.registry")
        gc.freeze()
    finally:
        gc.enable()


def quiet_loading() -> None:
    """Hide the bars for loading and saving weights, but not those for downloads."""
    from huggingface_hub.utils import enable_progress_bars
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    with warnings.catch_warnings(action="ignore"):
        enable_progress_bars()


def _chosen_model(args: argparse.Namespace, words: bool) -> str:
    """A model that the user named is never swapped. The default is the best that can be had."""
    from slmg_hf.checkpoints.default import default_model

    if args.model is not None or not words or args.lyricist or args.thesis_rule:
        return args.model or COMPOSER
    model, notice = default_model()
    if notice and model == COMPOSER and args.about:
        raise SlmgError(f"--about needs {LYRICIST}, whose base model cannot be downloaded")
    if notice:
        warnings.warn(notice, SlmgWarning, 1)
    return model


def open_pipeline(args: argparse.Namespace, words: bool = True) -> SongPipeline:
    model = _chosen_model(args, words)  # it may ask a question, so it comes before the slow import
    import_models()
    from slmg_hf import pipeline

    quiet_loading()
    lyricist, lyricist_model = getattr(args, "lyricist", None), getattr(args, "lyricist_model", None)
    return pipeline(model, lyricist, args.device, lyricist_model=lyricist_model)
