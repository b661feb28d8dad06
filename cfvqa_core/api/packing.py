"""Hand a study over as one zip, which holds no secret, no participant's outside id and no code."""

import re
from dataclasses import replace
from pathlib import Path
from typing import IO

from cfvqa_core.api import packed_responses
from cfvqa_core.api.archives import check_zip_name, read_archive, write_archive
from cfvqa_core.api.copying import check_new_name, free_name
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import move, new_large_file, scratch_folder
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.catalogue import LOCALES
from cfvqa_core.participation.log.identity import adding_study, open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.frozen import Study, fill_folder, manifest_file, new_key, read_study
from cfvqa_core.study.settings import Settings

# A completion code is worth money, and a return link may hold a site's token.
RECRUITING = ("recruitment", "id_parameter", "completion_code", "return_url")
_PARTS = re.compile(
    r"study/(manifest\.json|episodes\.json|images/[0-9a-f]{32}\.jpg)"
    r"|locales/[A-Za-z0-9-]+\.toml|responses/[a-z]+\.jsonl"
)


def pack_study(
    study: Study, path: Path, with_responses: bool = False, progress: Progress = silent
) -> None:
    check_zip_name(path)
    with new_large_file(path) as partial, partial.open("wb") as file:
        write_pack(study, file, with_responses, progress)


def write_pack(
    study: Study, file: IO[bytes], with_responses: bool = False, progress: Progress = silent
) -> None:
    study.check_images()
    workspace, episodes = study.workspace, study.folder / "episodes.json"
    manifest = replace(study.manifest, settings=_without_recruiting(study.settings))
    with scratch_folder(workspace.data) as scratch:
        (scratch / "manifest.json").write_bytes(
            manifest_file(manifest, new_key(), episodes.read_bytes())
        )
        files = [
            ("study/manifest.json", scratch / "manifest.json"),
            ("study/episodes.json", episodes),
        ]
        files += [(f"study/images/{name}", study.image_path(name)) for name in sorted(study.images)]
        for words in _language_files(study.settings.languages):
            if (workspace.locales / words).is_file():
                files.append((f"locales/{words}", workspace.locales / words))
        if with_responses:
            packed_responses.write_responses(open_log(workspace), study, scratch / "responses")
            files += [
                (f"responses/{name}", scratch / "responses" / name)
                for name in packed_responses.FILES
            ]
        write_archive(file, "pack", files, progress)


def unpack_study(
    workspace: Workspace, path: Path, name: str | None = None, progress: Progress = silent
) -> Study:
    """A new study, closed if people's responses came with it, and numbered if its name is taken."""
    if name:
        check_new_name(workspace, name)
    with scratch_folder(workspace.studies) as scratch:
        read_archive(path, "pack", scratch, _PARTS.fullmatch, progress)
        packed, key = _read_packed(path, scratch / "study"), new_key()
        name = name or free_name(workspace, packed.built_as)
        manifest = replace(packed.manifest.named(name), unpacked=True)
        images = ((image, packed.image(image)) for image in packed.images)
        (scratch / "ready").mkdir()
        fill_folder(scratch / "ready", key, manifest, packed.episodes, images)
        log = open_log(workspace)
        with adding_study(workspace, scratch / "ready", name, key):
            if (scratch / "responses").exists():
                packed_responses.read_responses(log, packed, key, scratch / "responses")
                with log.writing(key) as writer:
                    writer.update_study(state="closed" if writer.is_in_use() else "draft")
            _add_languages(workspace, scratch / "locales", packed.settings.languages)
    return open_study(workspace, name)


def left_out(with_responses: bool) -> str:
    """What a pack does not hold, in a sentence."""
    always = "the links, and the recruiting site with its completion code and return link"
    if with_responses:
        return f"Left out: outside ids, comments, free text, reasons for exclusions, {always}."
    return f"Left out: the responses, {always}."


def _without_recruiting(settings: Settings) -> Settings:
    return settings.model_copy(
        update={key: Settings.model_fields[key].default for key in RECRUITING}
    )


def _read_packed(path: Path, folder: Path) -> Study:
    try:
        study = read_study(folder)
    except UserError as error:
        problem = str(error).replace(str(folder), "study")
        raise UserError(f"{path.name} cannot be unpacked: {problem}") from error
    if damaged := study.damaged_images():
        raise UserError(f"{path.name} lacks the image {damaged[0]!r:.60}. Ask for a new pack.")
    return study


def _language_files(languages: list[str]) -> list[str]:
    """pt-BR reads pt.toml as well as pt-BR.toml."""
    codes = {code for language in languages for code in (language, language.split("-")[0])}
    return [f"{code}.toml" for code in sorted(codes)]


def _add_languages(workspace: Workspace, folder: Path, languages: list[str]) -> None:
    """Only those that are new here: a pack must not reword the studies that are running."""
    for file in _language_files(languages):
        known = (workspace.locales / file).exists() or (LOCALES / file).exists()
        if (folder / file).exists() and not known:
            workspace.locales.mkdir(exist_ok=True)
            move(folder / file, workspace.locales / file)
