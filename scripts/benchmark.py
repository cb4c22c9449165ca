"""Time each feature through Python, the command line and the demo, and print Markdown tables.

    python scripts/benchmark.py [PART ...] [--baseline FILE] [--corpus DIR] [--device DEVICE]

Run it on an idle Linux machine: one other busy process on two cores doubles the times. Short work is the
median of several runs, and long work runs once. Memory is the process's peak resident size, so in the
`python` part it includes what earlier rows loaded.

Our baseline is not in the repository. It runs the thesis's search at its sizes with random weights, with one
uncached pass for each beam and for each candidate.
"""

import argparse
import os
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmark_demo import demo
from benchmark_scaling import scaling
from benchmark_songs import commands, python, search, write_inputs
from benchmark_songwriter import songwriter
from benchmark_tools import apart
from benchmark_training import finetune, training

from slmg_hf.tables import Table, as_markdown

PARTS = {
    part.__name__: part for part in (search, songwriter, python, commands, scaling, demo, training, finetune)
}


def table_of(name: str, args: argparse.Namespace) -> Table:
    return dict(PARTS[name](args))


def main() -> None:
    def whole(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--baseline", type=whole, help="a Python file with seconds_per_song(syllables)")
    parser.add_argument("--corpus", type=whole, help="a corpus with tunes, which finetune needs")
    parser.add_argument("--device", default="cpu", help="such as cuda")
    parser.add_argument("--screenshot", type=whole, help="save a picture of the demo")
    args = parser.parse_args()
    names = args.parts or [name for name in PARTS if name != "finetune" or args.corpus]
    if unknown := set(names) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}: choose from {', '.join(PARTS)}")
    if "finetune" in names and not args.corpus:
        parser.error("finetune needs --corpus")
    os.environ |= {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TQDM_DISABLE": "1"}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        if {"python", "commands", "demo"} & set(names):
            apart(write_inputs)
        for name in names:
            print(
                f"## {name}\n\n{PARTS[name].__doc__}\n\n{as_markdown(apart(table_of, name, args))}\n",
                flush=True,
            )


if __name__ == "__main__":
    main()
