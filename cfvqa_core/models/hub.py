"""Find a pretrained model's files, in a folder or on the Hugging Face hub."""

import textwrap
from pathlib import Path
from typing import Any

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest

# What a first download fetches, so that a later upload to the hub changes no one's results.
PINNED = {
    "Salesforce/blip-vqa-base": "787b3d35d57e49572baabd22884b3d5a05acf072",
    "dandelin/vilt-b32-finetuned-vqa": "d0a1f6ab88522427a7ae76ceb6e1e1e7b68a1d08",
    "HuggingFaceTB/SmolVLM-256M-Instruct": "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "cross-encoder/nli-deberta-v3-base": "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
}


def is_folder(name: str) -> bool:
    try:
        return Path(name).expanduser().is_dir()
    except (OSError, RuntimeError):  # too long for a path, or in the home of no such user
        return False


def locate(name: str, revision: str = "") -> tuple[Path, str]:
    """The model's config.json and its exact revision. `revision` is a hub commit, tag or branch.

    Without one, a hub model stays at the revision that is on this machine.
    """
    if is_folder(name):
        return _locate_folder(Path(name).expanduser(), revision)
    from huggingface_hub import hf_hub_download

    wanted = revision or PINNED.get(name, "main")
    try:
        found = _downloaded(name, wanted)
        if not found and not revision:
            found = _downloaded(name, "main")
        if not found:
            found = Path(hf_hub_download(name, "config.json", revision=wanted))
    except Exception as error:  # the hub client raises its HTTP library's errors as well as its own
        raise _unavailable(name, wanted, error) from error
    return found, found.parent.name


def _locate_folder(folder: Path, revision: str) -> tuple[Path, str]:
    if revision:
        raise UserError(
            f"The model in {folder} is known by its files, so it takes no revision. "
            f"Leave out {revision!r}."
        )
    if not (folder / "config.json").is_file():
        raise UserError(f"{folder} has no config.json. Name a folder written by save_pretrained.")
    files = sorted(path for path in folder.iterdir() if path.is_file())
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return folder / "config.json", f"local-{digest(stamps, length=16)}"


def _downloaded(name: str, revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(name, "config.json", revision=revision)
    return Path(found) if isinstance(found, str) else None


def pretrained(loader: Any, name: str, revision: str, **options: Any) -> Any:
    """`loader.from_pretrained`, from the disk if it is there, with a readable error if it fails."""
    from huggingface_hub.utils import enable_progress_bars
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    source = name
    if revision.startswith("local-"):
        source = str(Path(name).expanduser())
    else:
        options["revision"] = revision
    options["trust_remote_code"] = False  # or transformers would stop to ask at a terminal
    try:
        try:
            return _whole(loader.from_pretrained(source, local_files_only=True, **options))
        except (OSError, ValueError, TypeError):
            enable_progress_bars()  # for the download alone
            return _whole(loader.from_pretrained(source, **options))
    except Exception as error:
        raise _unavailable(name, revision, error) from error


def _whole(loaded: Any) -> Any:
    """Without its files a tokenizer still loads, and then reads every word as unknown."""
    tokenizer = getattr(loaded, "tokenizer", loaded)
    special = getattr(tokenizer, "all_special_tokens", None)
    if special is not None and tokenizer.vocab_size <= len(special):
        raise ValueError("Its tokenizer's vocabulary is missing.")
    return loaded


def _unavailable(name: str, revision: str, error: BaseException) -> UserError:
    from huggingface_hub import errors

    causes = [error]
    while causes[-1].__cause__:
        causes.append(causes[-1].__cause__)
    words, page = " ".join(map(str, causes)).lower(), f"https://huggingface.co/{name}"
    advice: dict[type[Exception], str] = {
        errors.GatedRepoError: f"{name} is gated: its makers ask you to accept their terms first. "
        f"Do that at {page}, then run `hf auth login` and try again.",
        errors.RevisionNotFoundError: f"{name} has no revision {revision!r}. "
        f"Name a commit, a tag or a branch from {page}/commits.",
        errors.RepositoryNotFoundError: f"{name} is neither a folder nor a model that huggingface.co "
        "offers you. Check the spelling, and for a private model run `hf auth login`.",
        errors.LocalEntryNotFoundError: f"This needs the model {name}, which is not on this machine "
        "yet, and huggingface.co cannot be reached. Connect to the internet and try again; it is "
        "downloaded only once. Studies that are already built, and their results, work without it.",
    }
    for kind, message in advice.items():
        if any(isinstance(cause, kind) for cause in causes):
            return UserError(message)
    if "torchvision" in words:
        return UserError(
            f'{name} needs torchvision. Install it with `pip install ".[vision]"` in cfvqa\'s folder, '
            "or with `pip install torchvision`."
        )
    if "trust_remote_code" in words:
        return UserError(
            f"{name} comes with code of its own, which cfvqa never runs. Name a version that "
            "transformers itself supports, or load it in a function of yours and name that."
        )
    cause = textwrap.shorten(str(error) or type(error).__name__, 160, placeholder="...")
    return UserError(
        f"The model {name} could not be loaded. It is downloaded from huggingface.co on first use: "
        f"check the name and the connection, or name a local folder. ({cause})"
    )
