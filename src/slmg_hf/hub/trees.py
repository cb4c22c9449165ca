"""The files of each repository, laid out as models/NAME, datasets/NAME and spaces/NAME."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from filecmp import cmp
from pathlib import Path

import torch
from safetensors import safe_open

import slmg_hf.research.registry  # noqa: F401
from slmg_hf.checkpoints.card import card_without_history, read_card
from slmg_hf.checkpoints.checksums import check_checksums
from slmg_hf.checkpoints.contents import ADAPTER_CONFIG, CARD, CONFIG, copy_stock_model, read_json
from slmg_hf.checkpoints.loading import loading
from slmg_hf.checkpoints.names import SONGWRITER, public_name
from slmg_hf.checkpoints.pushing import check_repo_id, files_of, prepare_to_send
from slmg_hf.checkpoints.shipped import PRETRAINED, resolve, shipped_names
from slmg_hf.corpus.release import write_dataset
from slmg_hf.errors import SlmgError
from slmg_hf.files import check_new_folder, naming, replacing
from slmg_hf.hub import cards
from slmg_hf.hub.cards import DATASET, PACKAGE, SPACE
from slmg_hf.hub.wheel import write_wheel
from slmg_hf.lyrics.local import fetch_songwriter
from slmg_hf.registry import MODELS

_KINDS = ("model", "dataset", "space")  # in the order of sending: an account may be refused a Space


@dataclass(frozen=True)
class Tree:
    """The files of one repository."""

    kind: str
    name: str
    source: Path | None = None  # the user's model or corpus, which can reveal songs

    def within(self, root: Path) -> Path:
        return root / f"{self.kind}s" / self.name


def _tree(what: str, corpus: Path | None, name: str | None) -> Tree:
    if what == DATASET:
        return Tree("dataset", DATASET, corpus)
    if what == SPACE:
        return Tree("space", SPACE)
    if Path(what).is_dir() and resolve(what) == what:
        return Tree("model", name or public_name(what), Path(what))
    if what in (PACKAGE, SONGWRITER, *shipped_names()):
        return Tree("model", what)
    names = ", ".join([SONGWRITER, *shipped_names(), PACKAGE, DATASET, SPACE])
    raise SlmgError(f"{what}: is not a folder, or one of {names}")


def choose_trees(chosen: Sequence[str], corpus: Path | None = None, name: str | None = None) -> list[Tree]:
    """A tree for each chosen name or folder. With none chosen, one for everything in the package."""
    trees = [_tree(what, corpus, name) for what in dict.fromkeys(chosen or [PACKAGE, DATASET, SPACE])]
    trees += [] if chosen else [Tree("model", each) for each in shipped_names()]
    if corpus and not any(tree.kind == "dataset" for tree in trees):
        raise SlmgError(f"--corpus is for the data set: name {DATASET} too")
    if name and sum(tree.kind == "model" and tree.source is not None for tree in trees) != 1:
        raise SlmgError("--name goes with one folder of your own")
    for at, tree in enumerate(trees):
        check_repo_id(f"namespace/{tree.name}", tree.name)
        if any((other.kind, other.name) == (tree.kind, tree.name) for other in trees[:at]):
            raise SlmgError(f"two models would be called {tree.name}: publish one by itself, with --name")
    return sorted(trees, key=lambda tree: _KINDS.index(tree.kind))


def _write_model(source: Path, folder: Path) -> None:
    """A model of our classes is loaded and saved again. That adds its shared files, and drops strays."""
    with loading(source.absolute()):
        is_adapter = (source / ADAPTER_CONFIG).exists()
        config = read_json(source / CONFIG) if (source / CONFIG).exists() else {}
        if model := MODELS.get(config.get("model_type", "")):
            model.from_pretrained(source.absolute(), dtype=config.get("dtype")).save_pretrained(folder)
        elif is_adapter or (config and read_card(source / CARD)):
            check_checksums(source)
            copy_stock_model(source, folder)
            for weights in list(folder.glob("*.safetensors")) or [source / "adapter_model.safetensors"]:
                safe_open(weights, "np")
        else:
            raise SlmgError(f"{source}: holds no model of this package's")
    if not (folder / CARD).exists():
        (folder / CARD).write_text(card_without_history("an adapter", ""), "utf-8")
    prepare_to_send(folder)


def write_space_sources(folder: Path) -> None:
    shutil.copyfile(Path(__file__).with_name("space_app.py"), folder / "app.py")
    shutil.copyfile(cards.REQUIREMENTS, folder / "requirements.txt")


def write_tree(tree: Tree, root: Path, namespace: str | None, has_package: bool) -> None:
    """A card points to the wheel only if the namespace has it, or is about to."""
    folder = tree.within(root)
    folder.mkdir(parents=True)
    if tree.kind == "dataset":
        card = cards.dataset_card(write_dataset(folder, tree.source), tree.source is not None, namespace)
    elif tree.kind == "space":
        write_space_sources(folder)
        write_wheel(folder)
        card = cards.space_card(namespace)
    elif tree == Tree("model", PACKAGE):
        write_wheel(folder)
        card = cards.package_card(namespace)
    elif tree.name == SONGWRITER and not tree.source:
        copy_stock_model(fetch_songwriter(torch.device("cpu")), folder)
        card = cards.songwriter_card(namespace, has_package)
    else:
        _write_model(tree.source or PRETRAINED / tree.name, folder)
        if tree.source:
            return
        card = cards.model_card(tree.name, namespace, has_package)
    (folder / CARD).write_text(card, "utf-8", newline="\n")


def _are_same(one: Path, other: Path) -> bool:
    ours, theirs = files_of(one), files_of(other)
    return ours.keys() == theirs.keys() and all(cmp(ours[name], theirs[name], shallow=False) for name in ours)


def keep_trees(trees: Sequence[Tree], root: Path, output: Path, force: bool) -> None:
    """Copy them from `root`. Nothing in `output` is touched but these trees, and they only if they differ."""
    changed = [tree for tree in trees if not _are_same(tree.within(root), tree.within(output))]
    for tree in changed:
        if tree.source and tree.source.resolve().is_relative_to(tree.within(output).resolve()):
            raise SlmgError(f"{tree.source}: would be replaced by its own copy: choose another --dry-run")
        check_new_folder(tree.within(output), CARD, force)
    for tree in changed:
        with naming(tree.within(output)), replacing(tree.within(output)) as draft:
            shutil.copytree(tree.within(root), draft)
