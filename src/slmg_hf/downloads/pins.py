"""The exact files of the voices, base models and judges, so that a change upstream changes nothing here.

A pin has a commit of the Hub's, and the ETag of each file that matters, which is a hash of its content. A
mirror of the Hub may have commits of its own. Its main branch is then used, if it has those very files.
"""

import hashlib
from collections.abc import Collection, Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError

from slmg_hf.downloads.availability import ask_hub, cached

VOICES = "rhasspy/piper-voices"
_MAIN = "main"


class Pin(NamedTuple):
    commit: str
    etags: Mapping[str, str]  # a large file's SHA-256, and git's SHA-1 of a small one


def voice_files(name: str) -> tuple[str, str]:
    """The graph and its settings."""
    graph = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return graph, f"{graph}.json"


def _voice(name: str, *etags: str) -> dict[str, str]:
    return dict(zip(voice_files(name), etags, strict=True))


PINS = {
    VOICES: Pin(
        "c10ece1aade47bb51c153c893d14e5bf8e5b7117",
        _voice(
            "ljspeech",
            "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
            "73ecdec4f6ab17a437936652dfe3a925bb19e098",
        )
        | _voice(
            "john",
            "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
            "dc2a9b58e311033bb24d6cee2d8ec5be2e8c3c9d",
        ),
    ),
    "HuggingFaceTB/SmolLM3-3B": Pin(
        "a07cc9a04f16550a088caea529712d1d335b0ac1",
        {
            "config.json": "89ad848b8bbebe0ae085847b7b2e010a4aa1b408",
            "chat_template.jinja": "b7afcf5ba0240d4ab66ef6c349263d2ebd2543ba",
            "tokenizer.json": "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005",
            "model-00001-of-00002.safetensors": (
                "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd"
            ),
            "model-00002-of-00002.safetensors": (
                "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43"
            ),
        },
    ),
    "HuggingFaceTB/SmolLM2-135M": Pin(
        "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
        {
            "config.json": "ccf3dac2f33905d152adbdf3886b5e38a4eb7579",
            "tokenizer.json": "f922b1797f0c88e71addc8393787831f2477a4bd",
            "model.safetensors": "80521b40281d6ce74e35c9282c22539e75aa0ac8578892b2a59955ef78d55da1",
        },
    ),
    "intfloat/e5-small-v2": Pin(
        "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        {
            "config.json": "c5aba64a4d8f4c631ef0beddc89704232d2e649d",
            "tokenizer.json": "688882a79f44442ddc1f60d70334a7ff5df0fb47",
            "model.safetensors": "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
        },
    ),
    "google-bert/bert-base-uncased": Pin(
        "86b5e0934494bd15c9632b12f734a8a67f723594",
        {
            "config.json": "45a2321a7ecfdaaf60a6c1fd7f5463994cc8907d",
            "tokenizer.json": "949a6f013d67eb8a5b4b5b46026217b888021b88",
            "model.safetensors": "68d45e234eb4a928074dfd868cead0219ab85354cc53d20e772753c6bb9169d3",
        },
    ),
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": Pin(
        "714eb0fa89d2f80546fda750413ed43d93601a13",
        {
            "config.json": "b57fe5dfcb8ec3f9bab35ed427c3434e3c7dd1ba",
            "vocab.txt": "fb140275c155a9c7c5a3b3e0e77a9e839594a938",
            "model.safetensors": "7c3919835e442510166d267fe7cbe847e0c51cd26d9ba07b89a57b952b49b8aa",
        },
    ),
    "facebook/bart-large-mnli": Pin(
        "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce",
        {
            "config.json": "dfc96c728b40cc131e46b1c424c8e072d52b6d74",
            "tokenizer.json": "ad0bcbeb288f0d1373d88e0762e66357f55b8311",
            "model.safetensors": "cfbb687dbbd9df99fe865e1860350a22aebac4d26ee4bcb50217f1df606a018e",
        },
    ),
    "openai-community/gpt2": Pin(
        "607a30d783dfa663caf39e06633721c8d4cfcd7e",
        {
            "config.json": "10c66461e4c109db5a2196bff4bb59be30396ed8",
            "tokenizer.json": "4b988bccc9dc5adacd403c00b4704976196548f8",
            "model.safetensors": "248dfc3911869ec493c76e65bf2fcf7f615828b0254c12b473182f0f81d3a707",
        },
    ),
    "sentence-transformers/all-MiniLM-L6-v2": Pin(
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        {
            "config.json": "72b987fd805cfa2b58c4c8c952b274a11bfd5a00",
            "tokenizer.json": "cb202bfe2e3c98645018a6d12f182a434c9d3e02",
            "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        },
    ),
}


def cached_revision(
    repository: str, files: Collection[str] = (), cache_dir: str | Path | None = None
) -> str | None:
    """The revision under which the cache has these pinned files, or all of them."""
    pin = PINS[repository]

    def has(file: str, revision: str) -> bool:
        path = cached(repository, file, revision=revision, cache_dir=cache_dir)
        if path is None or revision == pin.commit:
            return path is not None
        return path.is_symlink() and path.readlink().name == pin.etags[file]  # the cache's name for it

    revisions = (each for each in (pin.commit, _MAIN) if all(has(file, each) for file in files or pin.etags))
    return next(revisions, None)


def served_revision(repository: str, files: Collection[str] = (), token: str | bool | None = None) -> str:
    """The revision under which the Hub, or its mirror, has these pinned files, or all of them."""
    pin = PINS[repository]
    files = files or pin.etags
    try:
        ask_hub(repository, min(files), revision=pin.commit, token=token)
        return pin.commit
    except HfHubHTTPError as error:
        if error.response.status_code != HTTPStatus.NOT_FOUND:
            raise
    for file in files:
        if ask_hub(repository, file, revision=_MAIN, token=token).etag != pin.etags[file]:
            raise ValueError(f"the Hub's mirror lacks the revision {pin.commit[:7]}, and has another {file}")
    return _MAIN


def _is_whole(path: Path, etag: str) -> bool:
    digest = hashlib.sha256() if len(etag) == 64 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == etag


def check_whole(repository: str, folder: Path) -> None:
    """The error names a damaged file's real path: with only its link deleted, the cache would reuse it."""
    for file, etag in PINS[repository].etags.items():
        if not _is_whole(folder / file, etag):
            raise ValueError(f"{file} is damaged: delete {(folder / file).resolve()} to download it again")


def fetch_whole(repository: str, file: str, **where: Any) -> Path:
    """One pinned file. If it is damaged in the cache, it is downloaded again."""
    etag = PINS[repository].etags[file]
    revision = cached_revision(repository, [file], where.get("cache_dir"))
    path = cached(repository, file, revision=revision, **where) if revision else None
    if path and _is_whole(path, etag):
        return path
    revision = served_revision(repository, [file], where.get("token"))
    for again in [True] if path else [False, True]:  # another revision's link may share the damaged bytes
        path = Path(hf_hub_download(repository, file, revision=revision, force_download=again, **where))
        if _is_whole(path, etag):
            return path
    raise ValueError(f"{file} arrives damaged")
