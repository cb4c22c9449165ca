"""slmg evaluate"""

from __future__ import annotations

import argparse
import logging
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import permutations
from typing import TYPE_CHECKING

from slmg_hf.checks import check_number
from slmg_hf.cli.inputs import named_path
from slmg_hf.cli.models import check_models, quiet_loading
from slmg_hf.errors import SlmgError
from slmg_hf.research.evaluation.catalogue import TABLES

if TYPE_CHECKING:
    from slmg_hf.research.evaluation.bench import Bench
    from slmg_hf.research.evaluation.report import Result

_OF_SONGS = [name for name, entry in TABLES.items() if entry.scores_songs]

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"{', '.join(TABLES)} (default: all that can run)"
    )
    group = parser.add_argument_group("what to measure (repeat an option to compare)")
    for option, text in (
        ("--model", "a shipped name, a folder or a Hub id (default: slmg-transformer)"),
        ("--classifier", "the nth also guides the nth model (default: each model's own)"),
        ("--annotator", "(default: slmg-annotator)"),
    ):
        group.add_argument(option, action="append", default=[], metavar="NAME", help=text)
    group.add_argument(
        "--songs",
        action="append",
        default=[],
        type=named_path,
        metavar="DIR",
        help="another system's song files",
    )
    group = parser.add_argument_group("how")
    group.add_argument("--corpus", type=named_path, metavar="DIR", help="what `slmg corpus` wrote")
    group.add_argument("--data", type=named_path, metavar="DIR", help="the folder of the other data sets")
    group.add_argument(
        "--valence", type=named_path, metavar="DIR", help="what `slmg train emopia-valence` wrote"
    )
    group.add_argument("--limit", type=int, metavar="N", help="measure on only N prompts or songs")
    group.add_argument(
        "--split",
        choices=["validation", "test"],
        default="test",
        help="the tunes of the tables realism, realism-features and harmonize (default: test)",
    )
    group.add_argument("--device", help="such as cuda (default: cpu)")
    group.add_argument("--no-judges", action="store_true", help="download no model to judge lyrics")
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print each table as a line of JSON")
    for options, text in (
        (("-o", "--output"), "write results.md, results.json and pictures"),
        (("--export-prompts",), "write the prompts, for another system to answer"),
        (("--save-songs",), "save each model's songs in DIR/MODEL, for --songs"),
    ):
        group.add_argument(*options, type=named_path, metavar="DIR", help=text)
    group.add_argument("--force", action="store_true", help="replace what an earlier run wrote")


def _default_tables(args: argparse.Namespace) -> list[str]:
    if args.songs or args.save_songs:
        return _OF_SONGS
    return [] if args.export_prompts and not args.output else list(TABLES)


def _chosen_tables(args: argparse.Namespace) -> list[str]:
    """Those that were named, or else all that the options allow."""
    if unknown := set(args.tables) - TABLES.keys():
        raise SlmgError(f"there is no table {min(unknown)!r}: choose from {', '.join(TABLES)}")
    chosen = []
    for name in dict.fromkeys(args.tables or _default_tables(args)):
        lacking = " and ".join(f"--{option}" for option in TABLES[name].needs if not getattr(args, option))
        if not lacking:
            chosen.append(name)
        elif args.tables:
            raise SlmgError(f"the table {name} needs {lacking}")
        else:
            logger.warning("Left out %s, which needs %s", name, lacking)
    if (args.songs or args.save_songs) and not set(chosen) & set(_OF_SONGS):
        raise SlmgError(f"--songs and --save-songs go with the tables {', '.join(_OF_SONGS)}")
    return chosen


def _check_options(args: argparse.Namespace) -> None:
    if args.limit is not None:
        check_number("--limit", args.limit, 2, 10**6)
    check_models(*args.model, *args.classifier, *args.annotator)
    if args.save_songs and args.songs and not args.model:
        raise SlmgError("--save-songs needs --model, when --songs is given")
    for folder in filter(None, (args.corpus, args.data, args.valence, *args.songs)):
        if not folder.is_dir():
            raise SlmgError(f"{folder}: is not a folder")
    for one, other in permutations(filter(None, (args.output, args.export_prompts, args.save_songs)), 2):
        if one.resolve().is_relative_to(other.resolve()):
            raise SlmgError(f"{one}: lies in {other}: give each output a folder of its own")


def _measure(bench: Bench, names: list[str], insist: bool) -> Iterator[Result]:
    from inspect import getdoc

    from slmg_hf.research.evaluation.bench import NothingToMeasureError
    from slmg_hf.research.evaluation.report import Result

    for name in names:
        measure = TABLES[name].load()
        try:
            yield Result(name, getdoc(measure) or "", measure(bench))
        except NothingToMeasureError as error:
            if insist:
                raise SlmgError(f"cannot make the table {name}: {error}") from error
            logger.warning("Left out %s: %s", name, error)


def run(args: argparse.Namespace) -> None:
    _check_options(args)
    names = _chosen_tables(args)
    from slmg_hf.research.evaluation import report
    from slmg_hf.research.evaluation.bench import Bench
    from slmg_hf.research.evaluation.prompts import write_prompts

    quiet_loading()
    options = "model classifier annotator songs corpus data valence limit device no_judges split".split()
    bench = Bench(**{name: getattr(args, name) for name in options})
    saved = {args.save_songs / name: model for name, model in bench.models.items()} if args.save_songs else {}
    kinds = {args.output: report.RESULTS, args.export_prompts: report.PROMPTS}
    folders = {folder: kind for folder, kind in kinds.items() if folder} | dict.fromkeys(saved, report.SONGS)
    report.check_folders(folders, args.force)
    assignments, results = bench.assignments() if args.export_prompts else [], []
    if args.export_prompts and not args.corpus:
        logger.warning("Left out the prompts for melodies, which need --corpus")
    for result in _measure(bench, names, insist=bool(args.tables)):
        results.append(result)
        print(report.as_one_json([result]) if args.json else result, flush=True)
    if names and not results:
        raise SlmgError("there was nothing to measure")
    report.check_folders(folders, args.force)  # files may have been put there since
    with ExitStack() as stack:  # no folder takes its place before all are whole
        drafts = {folder: stack.enter_context(report.new_folder(folder)) for folder in folders}
        if args.output:
            report.write_results(drafts[args.output], bench.summary(), results, bench.pictures)
        if args.export_prompts:
            write_prompts(assignments, drafts[args.export_prompts])
        for folder, model in saved.items():
            model.save_songs(drafts[folder])
    for folder in drafts:
        logger.info("Wrote %s", folder)
