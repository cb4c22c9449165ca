"""slmg publish"""

from __future__ import annotations

import argparse
import tempfile
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from slmg_hf.cli.inputs import named_path, not_empty
from slmg_hf.cli.models import quiet_loading
from slmg_hf.errors import SlmgError
from slmg_hf.files import check_can_make, one_line

if TYPE_CHECKING:
    from slmg_hf.hub.publishing import Delivery


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "chosen",
        nargs="*",
        type=not_empty,
        metavar="WHAT",
        help="your model's folder, a shipped model, slmg-hf, slmg-corpus or slmg-demo (default: all of ours)",
    )
    parser.add_argument("--namespace", metavar="NAME", help="a user or an organisation (default: you)")
    parser.add_argument("--name", help="of your model's repository (default: its folder's)")
    parser.add_argument(
        "--corpus", type=named_path, metavar="DIR", help="the data set is this, lyrics and all"
    )
    parser.add_argument("--public", action="store_true", help="let anyone see them, but for the lyrics")
    parser.add_argument("--public-lyrics", action="store_true", help="let anyone see --corpus")
    parser.add_argument(
        "--dry-run", type=named_path, metavar="DIR", help="write the files here, and send nothing"
    )
    parser.add_argument("--force", action="store_true", help="replace what an earlier --dry-run wrote")


def _show(delivery: Delivery, root: Path) -> None:
    from slmg_hf.checkpoints.pushing import files_of

    if delivery.is_skipped:
        print(delivery)
        return
    files = files_of(delivery.tree.within(root))
    print(f"{delivery}: {sum(path.stat().st_size for path in files.values()) / 1e6:.1f} MB")
    names = textwrap.fill(" ".join(files), 96, break_on_hyphens=False)
    print(textwrap.indent(names, "    "), flush=True)


def run(args: argparse.Namespace) -> None:
    if args.public_lyrics and not args.corpus:
        raise SlmgError("--public-lyrics goes with --corpus")
    if args.dry_run:
        check_can_make(args.dry_run)
    from huggingface_hub.utils import logging

    from slmg_hf.checkpoints.pushing import check_repo_id, logged_in, reaching

    logging.set_verbosity_error()  # it tells of each retry, and of each commit that is not needed
    namespace, api = args.namespace, None if args.dry_run else logged_in()
    if namespace is not None:
        check_repo_id(f"{namespace}/name", namespace)
    elif api:
        with reaching("--namespace"):
            namespace = api.whoami()["name"]
    from slmg_hf.hub import cards, publishing, trees

    quiet_loading()
    chosen = trees.choose_trees(args.chosen, args.corpus, args.name)
    deliveries = [publishing.intended(tree, namespace, args.public, args.public_lyrics) for tree in chosen]
    deliveries = [publishing.checked(api, each) for each in deliveries] if api else deliveries
    has_package = trees.Tree("model", cards.PACKAGE) in chosen
    if api and not has_package:
        with reaching("--namespace"):
            has_package = api.repo_exists(f"{namespace}/{cards.PACKAGE}")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        for delivery in deliveries:
            trees.write_tree(delivery.tree, root, namespace, has_package)
            _show(delivery, root)
        if not api:
            trees.keep_trees(chosen, root, args.dry_run, args.force)
            print(one_line(f"Wrote {args.dry_run}, and sent nothing"))
            return
        for delivery in (each for each in deliveries if not each.is_skipped):
            state = "Sent" if publishing.send(api, delivery, root) else "Up to date:"
            prefix = "" if delivery.tree.kind == "model" else f"{delivery.tree.kind}s/"
            print(f"{state} {api.endpoint}/{prefix}{delivery.repo_id}", flush=True)
