"""slmg corpus"""

import argparse
from collections import Counter
from pathlib import Path

from slmg_hf.files import check_new_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="Yu et al.'s files: a folder, an archive or a URL")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    parser.add_argument("--annotator", metavar="MODEL", help="label it all afresh with this annotator")
    parser.add_argument("--force", action="store_true", help="replace the corpus in DIR")


def run(args: argparse.Namespace) -> None:
    check_new_folder(args.output, "labels.csv.gz", args.force)
    from slmg_hf.corpus.dataset import build_corpus

    splits = Counter(song.split for song in build_corpus(args.source, args.output, args.annotator))
    print(
        f"Wrote {args.output}: "
        + ", ".join(f"{count} {split}" for split, count in splits.most_common())
        + " songs"
    )
