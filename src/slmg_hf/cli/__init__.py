"""The `slmg` command. A command's module imports torch only when it runs, so that help is instant."""

import argparse
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

import slmg_hf
from slmg_hf.cli import process
from slmg_hf.errors import SlmgError, SlmgWarning
from slmg_hf.files import one_line

# Each module has `add_arguments(parser)` and `run(args)`.
_COMMANDS = {
    "compose": "write a lyric and its melody",
    "melody": "set a lyric to music",
    "lyrics": "write new words for a tune",
    "rewrite": "write some lines of a song again",
    "edit": "change a song's words, key, tempo, chords or title",
    "harmonize": "give chords to a tune",
    "continue": "add lines to half a song",
    "classify": "print the sentiment of a text or a song",
    "convert": "read a song file and write it in another format",
    "demo": "serve the web demo on this machine",
    "finetune": "train a model further on your songs",
    "corpus": "build the annotated corpus",
    "train": "train a model from a recipe",
    "evaluate": "measure the models",
    "study": "serve a listening study, or print its results",
    "publish": "send models, the data set and the Space to the Hub",
}
_MODULES = {"continue": "continuation"}  # of a command whose name is a keyword
_NO_MEMORY = "can't allocate memory|out of memory|bad_alloc"  # as PyTorch words it
_LONGEST_MESSAGE = 600  # characters
_SIGINT, _SIGPIPE = 2, 13  # a shell expects the exit status 128 and the number of the signal

logger = logging.getLogger("slmg_hf")


def _shortened(message: str) -> str:
    """One line without its middle, if it is long. A message may quote whatever was typed."""
    half = _LONGEST_MESSAGE // 2
    return one_line(message if len(message) <= _LONGEST_MESSAGE else f"{message[:half]}…{message[-half:]}")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {_shortened(message)}\n")


class _Version(argparse.Action):
    """It is looked up only when asked for, as that would slow every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print("slmg-hf", slmg_hf.__version__)
        parser.exit()


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="slmg", description="Write songs, words and melody.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in argv[:1]:
            module = import_module(f"{__name__}.{_MODULES.get(name, name)}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv or ["--help"])


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return super().format(record) if record.exc_info else one_line(record.getMessage())


@contextmanager
def _reporting() -> Iterator[None]:
    """Send messages and warnings to standard error, by logging, which goes on if that cannot be written."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", SlmgWarning)
            warnings.showwarning = lambda message, *_, **__: logger.warning("slmg: warning: %s", message)
            yield
    finally:
        logger.removeHandler(handler)


def _failed(cause: object, code: int = 1) -> int:
    logger.error("slmg: %s", _shortened(str(cause)))
    return code


def _run(argv: Sequence[str]) -> int:
    try:
        args = _parse(argv)
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        return 128 + _SIGPIPE
    except SlmgError as error:
        return _failed(error)
    except OSError as error:
        subject = error.filename if process.flushed(sys.stdout) else "standard output"
        cause = error.strerror.lower() if error.strerror else error
        return _failed(f"{subject}: {cause}" if subject else cause)
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not re.search(_NO_MEMORY, str(error)):
            raise
        return _failed("there is not enough memory: ask for less at once, such as a smaller batch")
    except KeyboardInterrupt:
        return _failed("interrupted", 128 + _SIGINT)
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    with process.standard_streams(), process.tidy_termination(), _reporting():
        return _run(sys.argv[1:] if argv is None else argv)
