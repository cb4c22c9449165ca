"""slmg corpus"""

import argparse
from collections import Counter

from slmg_hf.checks import check_path
from slmg_hf.cli.inputs import check_exist, named_path
from slmg_hf.cli.models import check_models, quiet_loading
from slmg_hf.files import check_new_folder, one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="Yu et al.'s files: a folder, an archive or a URL (default: download them from GitHub)",
    )
    parser.add_argument("-o", "--output", required=True, type=named_path, metavar="DIR")
    parser.add_argument(
        "--word-level",
        action="store_true",
        help="build the thesis's own corpus: every word-level file, uncleaned",
    )
    parser.add_argument(
        "--tunes",
        type=named_path,
        metavar="DATA",
        help="add the songs with bars and chords in DATA/cocopops, pop909, openhymnal and openewld",
    )
    labels = parser.add_mutually_exclusive_group()
    labels.add_argument("--annotator", metavar="MODEL", help="label it all afresh with this annotator")
    labels.add_argument("--no-labels", action="store_true", help="leave every row's sentiment unknown")
    parser.add_argument("--force", action="store_true", help="replace the corpus in DIR")


def run(args: argparse.Namespace) -> None:
    check_new_folder(args.output, "labels.csv.gz", args.force)
    check_models(args.annotator)
    if args.source is not None and not args.source.startswith(("http://", "https://")):
        check_exist(check_path("SOURCE", args.source))
    if args.tunes:
        check_exist(args.tunes)
    from slmg_hf.corpus.dataset import build_corpus

    if args.annotator:  # the shipped labels need no model
        quiet_loading()
    songs = build_corpus(
        args.source,
        args.output,
        args.annotator,
        word_level=args.word_level,
        labelled=not args.no_labels,
        tunes=args.tunes,
    )
    splits = Counter(song.split for song in songs).most_common()
    print(one_line(f"Wrote {args.output}: {', '.join(f'{count} {split}' for split, count in splits)} songs"))
