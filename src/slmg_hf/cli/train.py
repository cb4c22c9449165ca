"""slmg train"""

import argparse
from pathlib import Path

from slmg_hf.cli.inputs import named_path
from slmg_hf.cli.models import quiet_loading
from slmg_hf.errors import SlmgError
from slmg_hf.files import one_line
from slmg_hf.research.recipes import ALL_RECIPES
from slmg_hf.training.recipes import prepare


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-steps", type=int, metavar="N")
    parser.add_argument("--resume", action="store_true", help="go on from the last checkpoint")
    parser.add_argument("--force", action="store_true", help="replace the model in DIR")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", nargs="?")
    parser.add_argument("--list", action="store_true", help="name the recipes")
    parser.add_argument("--corpus", type=named_path, metavar="DIR", help="what `slmg corpus` wrote")
    parser.add_argument("--data", type=named_path, metavar="DIR", help="the folder of the other data sets")
    parser.add_argument("-o", "--output", type=named_path, metavar="DIR", help="(default: my-RECIPE)")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting")
    add_run_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if not (args.recipe or args.list):
        raise SlmgError("name a recipe, or give --list")
    if args.list:
        width = max(map(len, ALL_RECIPES))
        for name, recipe in ALL_RECIPES.items():
            print(f"{name:{width}} {recipe.summary}")
        return
    changes = dict(setting.partition("=")[::2] for setting in args.set)
    changes |= {} if args.max_steps is None else {"steps": str(args.max_steps)}
    output = args.output or Path(f"my-{args.recipe}")
    job = prepare(
        args.recipe, output, args.corpus, args.data, changes, args.resume, args.force, recipes=ALL_RECIPES
    )
    from slmg_hf.training.loop import end_training
    from slmg_hf.training.output import progress_summary
    from slmg_hf.training.running import run_job

    quiet_loading()
    progress = run_job(job)
    if end_training():
        print(one_line(f"Wrote {output}. {progress_summary(progress) if progress else ''}".strip()))
