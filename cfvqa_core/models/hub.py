"""Find a pretrained model's files, in a folder or on the Hugging Face hub."""

import textwrap
from pathlib import Path
from typing import Any

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest

PATIENCE_SECONDS = 10


def locate(name: str) -> tuple[Path, str]:
    """The model's config.json and revision. A hub model stays at the revision first downloaded."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise UserError(
                f"{folder} has no config.json. Name a folder written by save_pretrained."
            )
        files = sorted(path for path in folder.iterdir() if path.is_file())
        stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return folder / "config.json", f"local-{digest(stamps, length=16)}"
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, "config.json")
        if not isinstance(found, str):
            _check_reachable(name)
            found = hf_hub_download(name, "config.json")
    except UserError:
        raise
    except Exception as error:  # the hub client raises its HTTP library's errors as well as its own
        raise _unavailable(name, error) from error
    return Path(found), Path(found).parent.name


def _check_reachable(name: str) -> None:
    """One try, where a download would retry for half a minute before it says anything."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    url = hf_hub_url(name, "config.json")
    try:
        get_hf_file_metadata(url, timeout=PATIENCE_SECONDS)
    except HfHubHTTPError as error:
        if error.response.status_code in (401, 403, 404):
            raise UserError(
                f"{name} is neither a folder nor a model that huggingface.co offers you. Check the "
                "spelling, and for a private model run `hf auth login`."
            ) from error
    except Exception as error:
        raise UserError(
            f"This needs the model {name}, which is not on this machine yet, and huggingface.co "
            "cannot be reached. Connect to the internet and try again; it is downloaded only once. "
            "Studies that are already built, and their results, work without it."
        ) from error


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
    try:
        try:
            return _whole(loader.from_pretrained(source, local_files_only=True, **options))
        except (OSError, ValueError, TypeError):
            enable_progress_bars()  # for the download alone
            return _whole(loader.from_pretrained(source, **options))
    except Exception as error:
        raise _unavailable(name, error) from error


def _whole(loaded: Any) -> Any:
    """Without its files a tokenizer still loads, and then reads every word as unknown."""
    tokenizer = getattr(loaded, "tokenizer", loaded)
    special = getattr(tokenizer, "all_special_tokens", None)
    if special is not None and tokenizer.vocab_size <= len(special):
        raise ValueError("Its tokenizer's vocabulary is missing.")
    return loaded


def _unavailable(name: str, error: Exception) -> UserError:
    cause = textwrap.shorten(str(error) or type(error).__name__, 160, placeholder="...")
    return UserError(
        f"The model {name} could not be loaded. It is downloaded from huggingface.co on first use: "
        f"check the name and the connection, or name a local folder. ({cause})"
    )
