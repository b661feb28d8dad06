"""Hand a study over as one zip, which holds no secret, no code and nothing that names anyone."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Annotated, Any, ClassVar, Literal

import sqlalchemy as sql
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from cfvqa_core.api.archives import read_archive, write_archive, zip_file
from cfvqa_core.api.studies import check_new_name, free_name
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import move, scratch_folder
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.assignment import arms
from cfvqa_core.participation.catalogue import LOCALES
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.identity import adding_study, open_study
from cfvqa_core.participation.log.response_log import ResponseLog, open_log
from cfvqa_core.participation.log.schema import check_plan
from cfvqa_core.study.frozen import Study, fill_folder, manifest_file, new_key, read_study
from cfvqa_core.study.settings import Settings

# A completion code is worth money, and a return link may hold a site's token.
RECRUITING = ("recruitment", "id_parameter", "completion_code", "return_url")
_PARTS = re.compile(
    r"study/(manifest\.json|episodes\.json|images/[0-9a-f]{32}\.jpg)"
    r"|locales/[A-Za-z0-9-]+\.toml|responses/[a-z]+\.jsonl"
)


def pack_study(
    study: Study, to: Path | IO[bytes], with_responses: bool = False, progress: Progress = silent
) -> None:
    with zip_file(to) as file:
        _write_pack(study, file, with_responses, progress)


def _write_pack(study: Study, file: IO[bytes], with_responses: bool, progress: Progress) -> None:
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
            _write_responses(open_log(workspace), study, scratch / "responses")
            files += [
                (f"responses/{name}", scratch / "responses" / name) for name in _RESPONSE_FILES
            ]
        write_archive(file, "pack", files, progress)


def unpack_study(
    workspace: Workspace, path: Path, name: str | None = None, progress: Progress = silent
) -> Study:
    """A new study, closed if people's responses came with it, and numbered if its name is taken."""
    if name:
        check_new_name(workspace, name)
    log = open_log(workspace)
    with scratch_folder(workspace.studies) as scratch:
        read_archive(path, "pack", scratch, _PARTS.fullmatch, progress)
        packed, key = _read_packed(path, scratch / "study"), new_key()
        name = name or free_name(workspace, packed.built_as)
        manifest = replace(packed.manifest.named(name), unpacked=True)
        images = ((image, packed.image(image)) for image in packed.images)
        (scratch / "ready").mkdir()
        fill_folder(scratch / "ready", key, manifest, packed.episodes, images)
        with adding_study(workspace, scratch / "ready", name, key):
            if (scratch / "responses").exists():
                _read_responses(log, packed, key, scratch / "responses")
                log.hold_withdrawals(workspace)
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


BY_HAND = "Excluded by hand"
BATCH = 5_000  # rows in one transaction, so that other studies' participants hardly wait
# The classes below list what leaves the log, so a new column stays behind until it is added here.
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Time = Annotated[float, Field(ge=0, lt=1e11)]
_Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class _Row(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    table: ClassVar[sql.Table]

    mode: Literal["real", "simulated"]

    def fits(self, study: Study) -> bool:
        return True

    def for_log(self, key: str) -> dict[str, Any]:
        return self.model_dump() | {"study": key}


class _Person(_Row):
    table = schema.participants

    id: _Name
    arm: _Name
    plan: Annotated[str, AfterValidator(check_plan)]
    turn: _Count
    joined_at: _Time
    seen_at: _Time
    finished_at: _Time | None
    passed: list[_Name]
    language: _Name
    failed_understanding: _Count
    excluded_because: Annotated[str | None, AfterValidator(lambda reason: reason and BY_HAND)]

    def fits(self, study: Study) -> bool:
        return self.arm in arms(study.settings)

    def for_log(self, key: str) -> dict[str, Any]:
        return super().for_log(key) | {"id": _new_id(key, self.id), "code": "", "revision": 1}


class _OfPerson(_Row):
    participant: _Name

    def for_log(self, key: str) -> dict[str, Any]:
        return super().for_log(key) | {"participant": _new_id(key, self.participant), "revision": 1}


class _Response(_OfPerson):
    table = schema.responses

    turn: _Count
    kind: schema.TurnKind
    episode: _Name
    group: _Name
    guess: bool
    expected: bool | None
    confidence: Literal[1, 2, 3] | None
    ms: _Count
    answered_at: _Time

    def fits(self, study: Study) -> bool:
        lesson = study.manifest.lesson
        drills = [each.id for each in lesson.drills + lesson.repeats] if lesson else []
        asked = drills if self.kind in schema.DRILLS else study.by_id
        return self.episode in asked and self.group in study.settings.groups


class _Reply(_OfPerson):
    table = schema.replies

    question: _Name
    value: _Name

    def fits(self, study: Study) -> bool:
        return self.question in _closed_questions(study)


class _Tally(_Row):
    table = schema.counts

    event: _Name
    arm: _Name
    people: _Count


_KINDS: tuple[type[_Row], ...] = (_Person, _Response, _Reply, _Tally)
_RESPONSE_FILES = tuple(f"{kind.table.name}.jsonl" for kind in _KINDS)


def _write_responses(log: ResponseLog, study: Study, folder: Path) -> None:
    """Real and simulated ones, each marked, as they are at one moment."""
    folder.mkdir()
    with log.snapshot() as database:
        for kind, name in zip(_KINDS, _RESPONSE_FILES, strict=True):
            table = kind.table
            query = table.select().where(table.c.study == study.key, table.c.mode != "preview")
            if kind is _Reply:
                query = query.where(table.c.question.in_(_closed_questions(study)))
            with (folder / name).open("w", encoding="utf-8", newline="\n") as lines:
                for row in database.execute(query.execution_options(yield_per=BATCH)):
                    lines.write(kind.model_validate(row).model_dump_json() + "\n")


def _read_responses(log: ResponseLog, study: Study, key: str, folder: Path) -> None:
    """Store what `_write_responses` wrote under a new key."""
    for kind, name in zip(_KINDS, _RESPONSE_FILES, strict=True):
        with _refused_if_damaged(name), (folder / name).open("rb") as lines:
            rows = map(kind.model_validate_json, lines)
            while batch := list(islice(rows, BATCH)):
                if not all(row.fits(study) for row in batch):
                    raise ValueError("of another study")
                with log.writing(key) as writer:
                    writer.add_rows(kind.table, [row.for_log(key) for row in batch])


@contextmanager
def _refused_if_damaged(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, FileNotFoundError) as error:
        raise UserError(
            f"The pack's {name} is damaged, or does not fit its study. Ask for a new pack."
        ) from error


def _closed_questions(study: Study) -> list[str]:
    """Those with no free text, in which people may name themselves."""
    return [question.id for question in study.settings.questions if question.kind != "text"]


def _new_id(key: str, person: str) -> str:
    """Ids are unique in a whole log, which may hold the original study too."""
    return digest(key, person, length=16)
