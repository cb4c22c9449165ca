"""Which repositories are made or updated, and who may see them."""

from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import DatasetCard, HfApi
from huggingface_hub.errors import RepositoryNotFoundError

from slmg_hf.checkpoints.contents import CARD, COPY_FILTER, MODEL_FILES
from slmg_hf.checkpoints.pushing import commit_folder, files_in_repository, reaching
from slmg_hf.copy_filter import CopyFilter
from slmg_hf.corpus.dataset import ALL_CONFIGS
from slmg_hf.errors import SlmgError
from slmg_hf.hub.cards import NO_LYRICS
from slmg_hf.hub.trees import Tree

# Of what a repository already has, only these can be ours to delete.
_WHEELS = "slmg_hf-*.whl"
_REPLACED = {
    "model": [*MODEL_FILES, _WHEELS],
    "dataset": [f"{config}/*" for config in ALL_CONFIGS],
    "space": [_WHEELS],
}


@dataclass(frozen=True)
class Delivery:
    """A tree, the repository that it goes to, and what the Hub has there now."""

    tree: Tree
    repo_id: str
    is_asked_public: bool
    is_public: bool | None = None  # None if the repository does not exist yet
    revision: str | None = None  # its latest commit
    is_skipped: bool = False

    def __str__(self) -> str:
        if self.is_skipped:
            state = "left as it is: it has the lyrics, so only --corpus updates it"
        elif self.is_public is None:
            state = "public" if self.is_asked_public else "private"
        elif self.is_public:
            state = "already public"
        else:
            state = "to be made public, with its history" if self.is_asked_public else "already private"
        return f"{self.repo_id} ({self.tree.kind}, {state})"


def intended(tree: Tree, namespace: str | None, public: bool, public_lyrics: bool) -> Delivery:
    has_lyrics = tree.kind == "dataset" and tree.source
    repo_id = f"{namespace}/{tree.name}" if namespace else tree.name
    return Delivery(tree, repo_id, public_lyrics if has_lyrics else public)


def _may_have_lyrics(repo_id: str, files: list[str]) -> bool:
    if not any(name.endswith(".parquet") for name in files):
        return False
    return CARD not in files or NO_LYRICS not in (DatasetCard.load(repo_id).data.get("tags") or [])


def _has_had_readable_filter(api: HfApi, repo_id: str) -> bool:
    """An earlier version of this package sent such filters."""
    revisions = (commit.commit_id for commit in api.list_repo_commits(repo_id))
    return any(
        CopyFilter.load(api.hf_hub_download(repo_id, COPY_FILTER, revision=revision)).is_readable
        for revision in revisions
        if COPY_FILTER in files_in_repository(api.repo_info(repo_id, revision=revision))
    )


def checked(api: HfApi, delivery: Delivery) -> Delivery:
    """The delivery, with what the Hub has now. One that would expose songs is refused.

    The bare labels never replace a corpus: they may be made public, and its lyrics would be in the history.
    """
    tree, repo_id = delivery.tree, delivery.repo_id
    with reaching(repo_id):
        try:
            found = api.repo_info(repo_id, repo_type=tree.kind)
        except RepositoryNotFoundError:
            return delivery
        is_public, files = found.private is False, files_in_repository(found)
        if tree.source and is_public and not delivery.is_asked_public:
            option = "--public-lyrics" if tree.kind == "dataset" else "--public"
            raise SlmgError(
                f"{repo_id}: is public, and {tree.source} can reveal songs: make it private, or give {option}"
            )
        is_opened = tree.kind == "model" and delivery.is_asked_public and not is_public
        if is_opened and _has_had_readable_filter(api, repo_id):
            raise SlmgError(
                f"{repo_id}: its history has a copy filter of version 0.1.0, which would give songs away: "
                "publish under another --name"
            )
        is_skipped = tree.kind == "dataset" and not tree.source and _may_have_lyrics(repo_id, files)
        return Delivery(tree, repo_id, delivery.is_asked_public, is_public, found.sha, is_skipped)


def send(api: HfApi, delivery: Delivery, root: Path) -> bool:
    """Returns whether any file changed."""
    kind, repo_id = delivery.tree.kind, delivery.repo_id
    with reaching(repo_id):
        if delivery.is_public is None:
            sdk = "gradio" if kind == "space" else None
            api.create_repo(repo_id, repo_type=kind, private=not delivery.is_asked_public, space_sdk=sdk)
        commit = commit_folder(api, delivery.tree.within(root), repo_id, kind, _REPLACED[kind])
        if delivery.is_asked_public and delivery.is_public is False:
            api.update_repo_settings(repo_id, repo_type=kind, private=False)
    return commit.oid != delivery.revision
