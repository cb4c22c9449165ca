"""slmg evaluate"""

import argparse
import json
import sys
from importlib import import_module
from pathlib import Path

from slmg_hf.cli.songs import quiet_loading
from slmg_hf.decoding.request import check_number
from slmg_hf.errors import SlmgError

# For each table: its module in slmg_hf.evaluation, and the options that it needs.
_TABLES = {
    "guidance": ("lyrics", ()),
    "subjects": ("lyrics", ()),
    "prediction": ("lyrics", ("corpus",)),
    "distributions": ("melodies", ("corpus",)),
    "whole-songs": ("melodies", ("corpus", "data")),
    "shared-runs": ("melodies", ("corpus",)),
    "classifier": ("sentiment", ("corpus",)),
    "annotator": ("sentiment", ("data",)),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"{', '.join(_TABLES)} (default: all that can run)"
    )
    parser.add_argument("--model", default="slmg-transformer")
    parser.add_argument("--corpus", type=Path, metavar="DIR", help="what `slmg corpus` wrote")
    parser.add_argument("--data", type=Path, metavar="DIR", help="the folder of the other data sets")
    parser.add_argument("--limit", type=int, metavar="N", help="measure on only N prompts or songs")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    if unknown := set(args.tables) - _TABLES.keys():
        raise SlmgError(f"there is no table {min(unknown)!r}: choose from {', '.join(_TABLES)}")
    if args.limit is not None:
        check_number("limit", args.limit, 2, 10**6)
    from slmg_hf.evaluation.bench import Bench, as_markdown

    quiet_loading()
    bench = Bench(args.model, args.corpus, args.data, args.limit)
    for name in args.tables or _TABLES:
        module, needs = _TABLES[name]
        lacking = [f"--{option}" for option in needs if not getattr(args, option)]
        lacking += ["--model slmg-lyricist"] * (name == "subjects" and not bench.write.writer)
        if lacking and args.tables:
            raise SlmgError(f"the table {name} needs {' and '.join(lacking)}")
        if lacking:
            print(f"Left out {name}, which needs {' and '.join(lacking)}", file=sys.stderr)
            continue
        measure = getattr(import_module(f"slmg_hf.evaluation.{module}"), name.replace("-", "_"))
        table = measure(bench)
        print(
            json.dumps({name: table})
            if args.json
            else f"## {name}\n\n{measure.__doc__}\n\n{as_markdown(table)}\n",
            flush=True,
        )
