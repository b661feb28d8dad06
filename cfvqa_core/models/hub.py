"""Find a pretrained model's files, in a folder or on the Hugging Face hub."""

from pathlib import Path
from typing import Any

from cfvqa_core.errors import UserError
from cfvqa_core.storage import digest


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
        config = Path(found if isinstance(found, str) else hf_hub_download(name, "config.json"))
    except Exception as error:  # the hub client raises its HTTP library's errors as well as its own
        raise _unavailable(name, error) from error
    return config, config.parent.name


def pretrained(loader: Any, name: str, revision: str, **options: Any) -> Any:
    """`loader.from_pretrained`, from the disk if it is there, with a readable error if it fails."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    source = name
    if revision.startswith("local-"):
        source = str(Path(name).expanduser())
    else:
        options["revision"] = revision
    try:
        try:
            logging.disable_progress_bar()
            return loader.from_pretrained(source, local_files_only=True, **options)
        except (OSError, ValueError, TypeError):
            logging.enable_progress_bar()
            return loader.from_pretrained(source, **options)
    except Exception as error:
        raise _unavailable(name, error) from error


def _unavailable(name: str, error: Exception) -> UserError:
    cause = (str(error).strip() or type(error).__name__).splitlines()[0][:160]
    return UserError(
        f"The model {name} could not be loaded. It is downloaded from huggingface.co on first use: "
        f"check the name and the connection, or name a local folder. ({cause})"
    )
