"""slmg finetune"""

import argparse
import warnings

from slmg_hf.checkpoints.names import COMPOSER, LYRICIST
from slmg_hf.cli.inputs import check_exist, named_path
from slmg_hf.cli.models import check_models, quiet_loading
from slmg_hf.cli.train import add_run_arguments
from slmg_hf.errors import SlmgWarning
from slmg_hf.files import one_line
from slmg_hf.training.folders import check_run
from slmg_hf.training.schedule import FINETUNING, finetuning_schedule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "songs", nargs="+", type=named_path, metavar="PATH", help="song files, lyrics, or folders of them"
    )
    parser.add_argument("-o", "--output", dest="output_dir", required=True, type=named_path, metavar="DIR")
    parser.add_argument("--model", help="to start from (default: slmg-lyricist, with the composer)")
    parser.add_argument(
        "--labels", type=named_path, metavar="CSV", help="a file name and a sentiment in each row"
    )
    parser.add_argument("--batch-size", type=int, metavar="N", help="passages in a step, over all processes")
    parser.add_argument("--accumulation", type=int, metavar="N", help="take each batch in N parts")
    parser.add_argument("--learning-rate", type=float, metavar="RATE")
    parser.add_argument("--seed", type=int)
    add_run_arguments(parser)


def _default_model() -> str:
    """The best that can be tuned, so that a user's own model writes no worse words than ours."""
    from slmg_hf.checkpoints.base_models import can_download_base

    if can_download_base(LYRICIST):
        return LYRICIST
    notice = f"the base model of {LYRICIST} cannot be downloaded, so only {COMPOSER} is tuned"
    warnings.warn(notice, SlmgWarning, 1)
    return COMPOSER


def run(args: argparse.Namespace) -> None:
    given = {
        name: value
        for name, value in vars(args).items()
        if value is not None and name not in ("command", "run")
    }
    finetuning_schedule(args.max_steps, **{name: given[name] for name in vars(FINETUNING) if name in given})
    check_exist(*args.songs, args.labels)
    check_models(args.model)
    check_run(args.output_dir, args.resume, args.force)
    from slmg_hf import finetune
    from slmg_hf.training.loop import end_training

    quiet_loading()
    report = finetune(**given | {"model": args.model or _default_model()})
    if end_training():
        for name, progress in (("Held-out loss", report.composer), ("The lyricist's", report.lyricist)):
            if progress:
                print(f"{name}: {progress.losses[0]:.3f} before, {progress.best_loss:.3f} after")
        print(one_line(f"Wrote {args.output_dir}"))
