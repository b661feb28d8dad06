"""Keep a workspace's model files, try one, and accept one that came from elsewhere."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.judging import replies
from cfvqa_core.judging.judge import read_answer
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.kinds import is_endpoint
from cfvqa_core.models.vqa.spec import ModelFile, NamedModel, declared, is_unread
from cfvqa_core.study.frozen import read_study, study_names


def saved_models(workspace: Workspace) -> list[str]:
    """The workspace's own model files, as a command that is run in it names them."""
    files = sorted(workspace.models.glob("[!.]*.toml"))
    return [file.relative_to(workspace.root).as_posix() for file in files]


def save_model(workspace: Workspace, file: ModelFile, replacing: str | None = None) -> str:
    """Under its label, or in the place of one of `saved_models`. Gives its name among those."""
    stem = re.sub(r"[\W_]+", "-", file.label.casefold()).strip("-")[:50]
    if not (stem or replacing):
        raise UserError("Give the model a label, by which reports and lists will name it.")
    path = workspace.root / replacing if replacing else workspace.models / f"{stem}.toml"
    if path.exists() and not replacing:
        raise UserError(f"There is a model file {path.name} already. Choose another label.")
    write_file(path, file.to_toml().encode())
    return path.relative_to(workspace.root).as_posix()


def name_for_a_link(workspace: Workspace, model: NamedModel) -> str:
    """A recorded model file is written out again, since its own file may have changed or gone."""
    if isinstance(model, str):
        return model
    text = model.to_toml().encode()
    if not (path := workspace.cache / "models" / f"{digest(text, length=12)}.toml").exists():
        write_file(path, text)
    return path.relative_to(workspace.root).as_posix()


@dataclass(frozen=True)
class Trial:
    request: dict[str, Any]
    said: Answer
    read: str
    """What the judge takes the answer to be."""


def try_model(model: CachedModel, image: bytes, question: str) -> Trial:
    said = model.answer(image, question)
    reading, passages = read_answer(question, said.answer), replies.passages(said.answer)
    read = "" if said.failure or not passages else reading.text if reading else passages[0]
    return Trial(model.shown_request(image, question), said, read)


@dataclass(frozen=True)
class Recipient:
    """Where an endpoint's requests go, and with which key."""

    address: str
    key_variable: str
    proxy: str

    @classmethod
    def of(cls, model: NamedModel) -> "Recipient | None":
        file = declared(model)
        if not is_endpoint(file.model):
            return None
        return cls(file.model.partition("#")[0], file.key_variable, file.proxy)

    @property
    def sentence(self) -> str:
        through = f", through {self.proxy}" if self.proxy else ""
        return (
            f"Your pictures and the key in {self.key_variable} would go to {self.address}{through}."
        )


def unaccepted(workspace: Workspace, models: Sequence[NamedModel]) -> list[Recipient]:
    """Those of the models' endpoints that this workspace knows only from a pack."""
    wanted = {each for each in _recipients(models) if not _mark(workspace, each).exists()}
    packed, own = set[Recipient](), set[Recipient]()
    for name in study_names(workspace) if wanted else ():
        try:
            manifest = read_study(workspace.studies / name).manifest
        except UserError:
            continue  # nor can its settings be taken from it
        (packed if manifest.unpacked else own).update(_recipients(manifest.settings.named_models))
    return sorted(wanted & packed - own, key=str)


def check_accepted(workspace: Workspace, models: Sequence[NamedModel]) -> None:
    if waiting := unaccepted(workspace, models):
        raise UserError(
            f"This model came in a pack. {' '.join(each.sentence for each in waiting)} If you trust "
            "that address, accept it on the study's page, or build with --accept-model."
        )


def accept(workspace: Workspace, models: Sequence[NamedModel]) -> None:
    for each in unaccepted(workspace, models):
        write_file(_mark(workspace, each), each.sentence.encode())


def _recipients(models: Sequence[NamedModel]) -> set[Recipient]:
    stated = (model for model in models if not is_unread(model))
    return {found for model in stated if (found := Recipient.of(model))}


def _mark(workspace: Workspace, recipient: Recipient) -> Path:
    return workspace.data / "accepted" / digest(recipient)
