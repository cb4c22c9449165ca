"""slmg study"""

import argparse
import csv
import json
import logging
import re
import sys
from collections import Counter
from dataclasses import fields
from importlib.util import find_spec
from typing import Any

from slmg_hf.cli.inputs import check_exist, named_path
from slmg_hf.cli.models import check_models, quiet_loading
from slmg_hf.cli.ports import listen
from slmg_hf.errors import SlmgError
from slmg_hf.files import check_new_folder
from slmg_hf.research.study.design import Design
from slmg_hf.research.study.store import FILE_NAME, Study

logger = logging.getLogger(__name__)


def _plain(path: str) -> str:
    """So that songs/ and ./songs are one."""
    return str(named_path(path))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "keeps the study's songs and answers (default: %(default)s)"
    parser.add_argument("folder", nargs="?", type=named_path, default="my-study", metavar="DIR", help=text)
    text = "on 127.0.0.1 (default: %(default)s)"
    parser.add_argument("--port", type=int, default=7880, metavar="N", help=text)
    parser.add_argument("--results", action="store_true", help="print the tables, and serve nothing")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print each table as a line of JSON")
    formats.add_argument("--csv", action="store_true", help="print the answers, for a spreadsheet")
    group = parser.add_argument_group("the systems of a new study (default: --model slmg-transformer)")
    group.add_argument("--model", action="append", help="a shipped name, a folder or a Hub id; repeatable")
    group.add_argument(
        "--songs", action="append", type=_plain, metavar="DIR", help="a folder of song files; repeatable"
    )
    group.add_argument("--corpus", type=_plain, metavar="DIR", help="real songs, from `slmg corpus`")
    group = parser.add_argument_group("the songs of a new study")
    group.add_argument(
        "--lyrics", type=_plain, metavar="DIR", help="a folder of lyrics for the models to set"
    )
    for name, text in (
        ("count", "songs of each system"),
        ("hear", "songs for each listener"),
        ("lines", "lines of each song"),
        ("seed", "for choosing and writing the songs"),
    ):
        group.add_argument(
            f"--{name}", type=int, metavar="N", help=f"{text} (default: {getattr(Design, name)})"
        )
    group.add_argument("--accompanied", action="store_true", default=None, help="play the accompaniment too")
    group.add_argument("--device", help="such as cuda (default: cpu)")


def _print_results(study: Study, as_lines: bool) -> None:
    from slmg_hf.research.study.results import results
    from slmg_hf.tables import as_json, as_markdown

    for name, caption, table, system in results(study):
        if as_lines:
            print(json.dumps({"name": name, "caption": caption, "system": system, "table": as_json(table)}))
        else:
            print(f"## {name}\n\n{caption}\n\n{as_markdown(table)}\n")


def _print_sheet(study: Study) -> None:
    def inert(cell: object) -> object:
        """A spreadsheet would take some folders' names for formulas."""
        return re.sub(r"^(?=\s*[-+=@])", "'", cell) if isinstance(cell, str) else cell

    csv.writer(sys.stdout, lineterminator="\n").writerows(map(inert, row) for row in study.sheet())


def _make(study: Study, design: Design, device: str | None) -> None:
    check_new_folder(study.path.parent, FILE_NAME, force=True)  # an empty file is all that a crash leaves
    check_models(*design.model)
    check_exist(*design.songs, design.corpus, design.lyrics)
    from slmg_hf.research.study.systems import make_pieces

    quiet_loading()
    study.make(design, make_pieces(design, device))


def run(args: argparse.Namespace) -> None:
    study = Study(args.folder)
    made = study.design()
    given: dict[str, Any] = {
        each.name: value for each in fields(Design) if (value := getattr(args, each.name)) is not None
    }
    if made and (changed := [name for name, value in given.items() if value != getattr(made, name)]):
        raise SlmgError(
            f"{args.folder}: was made with another --{changed[0]}: leave it out, or name a new folder"
        )
    if args.results or args.json or args.csv:
        if not made:
            raise SlmgError(f"{args.folder}: has no study")
        if args.csv:
            _print_sheet(study)
        else:
            _print_results(study, args.json)
        return
    design = made or Design(**given)
    if not all(map(find_spec, ("starlette", "uvicorn", "jinja2"))):
        raise SlmgError("the study needs a web server: install slmg-hf with its demo extra")
    with listen(args.port) as listening:
        if not made:
            _make(study, design, args.device)
        from slmg_hf.research.study.server import serve

        cards, listeners, _ = study.read()
        sizes = ", ".join(
            f"{count} of {name}" for name, count in Counter(card.system for card in cards).items()
        )
        logger.info("Songs: %s. A listener hears %d.", sizes, study.position("").total)
        logger.info("Answers are kept in %s. Listeners so far: %d.", study.path, len(listeners))
        serve(study, listening)
