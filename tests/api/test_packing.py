import hashlib
import json
import zipfile
from types import SimpleNamespace

import pytest
from fakes import fake_study
from pilots import COMMENT, SMALL, make_pilot, responses, run
from training import training_study
from visiting import take

from cfvqa_core.api import archives
from cfvqa_core.api.studies import holdings
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.simulation import simulate
from cfvqa_core.participation.visits import Visits

QUESTIONS = [
    {"id": "role", "when": "after", "kind": "choice", "text": "Role?", "options": ["A", "B"]},
    {"id": "who", "when": "after", "kind": "text", "text": "Who are you?"},
]


@pytest.fixture
def theirs(tmp_path):
    return Workspace(tmp_path / "theirs")


@pytest.fixture
def pack(tmp_path):
    return tmp_path / "pilot.zip"


@pytest.fixture
def packed(workspace, pack):
    """The study, once it is packed with its responses."""
    study = make_pilot(workspace)
    run(workspace, "pack", "pilot", pack, "--with-responses")
    return study


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, changes, relist=False, top=""):
    """Change members, or with None delete them. `relist` makes the list of hashes fit again."""
    files = {name: data for name, data in (members(path) | changes).items() if data is not None}
    if relist:
        listed = json.loads(files.pop("cfvqa.json"))
        listed["files"] = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        files["cfvqa.json"] = json.dumps(listed)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(top + name, data)


def test_a_pack_gives_the_same_study_as_a_draft_that_can_be_taken(workspace, theirs, pack):
    pilot = make_pilot(workspace)
    run(workspace, "pack", "pilot", pack)
    assert run(theirs, "unpack", pack)["state"] == "draft"
    study = open_study(theirs, "pilot")
    assert (study.episodes, study.settings) == (pilot.episodes, pilot.settings)
    assert not responses(study) and not study.damaged_images()
    assert simulate(study, open_log(theirs), 1).responses == 4


def test_packed_responses_give_the_same_results(workspace, log, pack):
    pilot = make_pilot(workspace)
    simulate(pilot, log, 2)
    log.exclude(pilot, responses(pilot)[0].participant, "A colleague")
    run(workspace, "pack", "pilot", pack, "--with-responses")
    unpacked = run(workspace, "unpack", pack)
    assert (unpacked["study"], unpacked["state"]) == ("pilot-2", "closed")
    for flags in ([], ["--simulated"]):
        first, second = (run(workspace, "results", name, *flags) for name in ("pilot", "pilot-2"))
        assert first["groups"] == second["groups"]
        assert sum(group["participants"] for group in first["groups"]) == 2
    assert len(responses(pilot)) == 18


def test_a_pack_holds_no_secret_and_nothing_that_names_anyone(workspace, pack):
    link = "https://example.org/done?credit_token=TOKEN"
    pilot = make_pilot(workspace, recruitment="prolific", completion_code="C0DE77", return_url=link)
    log = open_log(workspace)
    log.exclude(pilot, responses(pilot)[0].participant, "Bob's brother")
    run(workspace, "pack", "pilot", pack, "--with-responses")
    held = b"".join(members(pack).values())
    secrets = [log.secret("organiser_key"), log.secret("signing_key"), log.status(pilot).share]
    for text in [*secrets, "outside-id", "C0DE77", "credit_token", COMMENT, "Bob's brother"]:
        assert text.encode() not in held


def test_choices_are_packed_and_free_text_is_not(workspace, theirs, pack):
    log = open_log(workspace)
    pilot = fake_study(workspace, log, "pilot", questions=QUESTIONS, **SMALL)
    take(Visits(pilot, log), turns=3)
    with log.writing(pilot) as writer:
        writer.add_replies(responses(pilot)[0].participant, {"role": "B", "who": "Ann"})
    run(workspace, "pack", "pilot", pack, "--with-responses")
    run(theirs, "unpack", pack)
    replies = open_log(theirs).since(schema.replies, open_study(theirs, "pilot"), "real", 0)
    assert [(reply.question, reply.value) for reply in replies] == [("role", "B")]


def test_code_that_the_settings_name_is_never_run(workspace, theirs, pack, tmp_path, monkeypatch):
    (tmp_path / "theirs_model.py").write_text("open('ran', 'w')\nanswer = None\n")
    monkeypatch.chdir(tmp_path)
    make_pilot(workspace, model="theirs_model:answer")
    run(workspace, "pack", "pilot", pack)
    run(theirs, "unpack", pack)
    toml = open_study(theirs, "pilot").settings.to_toml()
    (tmp_path / "study.toml").write_text(toml.replace("participants = 30", "participants = 9"))
    run(theirs, "build", "study.toml")
    run(theirs, "simulate", "pilot", "--participants", 2)
    assert open_study(theirs, "pilot").settings.participants == 9
    assert not (tmp_path / "ran").exists()


def test_a_new_language_travels_but_rewords_nothing(workspace, theirs, pack):
    fake_study(workspace, name="pilot", languages=["en", "fr", "it"], **SMALL)
    for place, languages, text in (
        (workspace, ("en", "fr", "it"), "# mine"),
        (theirs, ["it"], "# theirs"),
    ):
        place.locales.mkdir(parents=True)
        for language in languages:
            (place.locales / f"{language}.toml").write_text(text)
    run(workspace, "pack", "pilot", pack)
    run(theirs, "unpack", pack)
    found = {path.stem: path.read_text() for path in theirs.locales.iterdir()}
    assert found == {"fr": "# mine", "it": "# theirs"}


def test_a_pack_that_was_unzipped_and_zipped_again_opens(packed, theirs, pack):
    rewrite(pack, {".DS_Store": b"x"}, top="pilot/")
    assert run(theirs, "unpack", pack)["participants"] == 3


@pytest.mark.parametrize(
    ("changes", "relist", "message"),
    [
        ({"../outside.txt": b"x"}, False, "lies outside"),
        ({"study/hook.py": b"x"}, True, "no part of a pack"),
        ({"study/episodes.json": b"{}"}, False, r"episodes\.json has changed"),
        ({"study/episodes.json": None}, False, r"episodes\.json is missing"),
        ({"study/episodes.json": b'{"practice":[],"pool":[]}'}, True, r"episodes\.json is damaged"),
        ({"responses/responses.jsonl": b'{"mode":"real"}\n'}, True, r"responses\.jsonl is damaged"),
        ({"cfvqa.json": None}, False, "is not a pack"),
        ({"cfvqa.json": b'{"format":9,"kind":"pack"}'}, False, "Upgrade cfvqa"),
        ({"cfvqa.json": b'{"format":1,"kind":"backup"}'}, False, "cfvqa restore"),
    ],
)
def test_a_bad_pack_is_refused_and_leaves_nothing(packed, theirs, pack, changes, relist, message):
    rewrite(pack, changes, relist)
    with pytest.raises(UserError, match=message):
        run(theirs, "unpack", pack)
    assert not list(theirs.studies.iterdir()) and holdings(open_log(theirs)).people == 0


def test_a_pack_that_was_cut_short_is_refused(packed, theirs, pack):
    pack.write_bytes(pack.read_bytes()[:-100])
    with pytest.raises(UserError, match="is damaged"):
        run(theirs, "unpack", pack)


def test_a_pack_past_the_limit_is_refused(packed, theirs, pack, monkeypatch):
    monkeypatch.setattr(archives, "MAX_PACK_BYTES", 1000)
    with pytest.raises(UserError, match="past a pack's limits"):
        run(theirs, "unpack", pack)


def test_a_full_disk_is_told_how_much_a_small_pack_needs(packed, theirs, pack, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1500))
    with pytest.raises(UserError, match=r"unpacks to [1-9][\d.]* kB.* has 1\.5 kB free"):
        run(theirs, "unpack", pack)


def test_a_damaged_study_is_not_packed(workspace, pack):
    pilot = make_pilot(workspace)
    pilot.image_path(min(pilot.images)).write_bytes(b"")
    with pytest.raises(UserError, match=min(pilot.images)):
        run(workspace, "pack", "pilot", pack)
    assert not pack.exists()


def test_a_training_study_travels_with_its_drills_and_its_gain(workspace, theirs, pack):
    log = open_log(workspace)
    simulate(training_study(workspace, log), log, 3)
    run(workspace, "pack", "training", pack, "--with-responses")
    run(theirs, "unpack", pack)
    ours, again = (run(each, "results", "training", "--simulated") for each in (workspace, theirs))
    assert set(ours["groups"][0]["gain"]) == {"estimate", "low", "high"}
    assert again["groups"][0]["gain"] == pytest.approx(ours["groups"][0]["gain"])
    assert not open_study(theirs, "training").damaged_images()
