"""Copying, handing over, removing and backing up from the Studies page."""

import io
import re
import zipfile

import pytest
from fakes import fake_study
from harness import wait_until
from playwright.sync_api import expect
from responding import add_person
from visiting import take

from cfvqa_core.api.backups import back_up, restore
from cfvqa_core.base.errors import UserError
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.frozen import study_names


@pytest.fixture(scope="module")
def pilot(server):
    study = fake_study(server.workspace, server.log, "pilot", pool=4, groups=["CG-NoExp"])
    take(Visits(study, server.log))
    return study


def choose(page, action):
    page.get_by_role("button", name="More").click()
    page.get_by_role("menuitem", name=action).click()
    return page.get_by_role("dialog")


def test_a_study_is_copied_handed_over_and_removed(server, pilot, new_page, tmp_path):
    page = new_page()
    page.goto(f"{server.url}/studies?study=pilot")
    dialog = choose(page, "Hand over")
    dialog.get_by_text("Add the responses").click()
    expect(dialog.get_by_text("Left out: outside ids")).to_be_visible()
    link = dialog.get_by_role("link", name="Download the pack")
    expect(link).to_have_attribute("href", re.compile("with-responses"))
    link.evaluate(
        "link => link.rel = 'opener'"
    )  # or Playwright loses sight of the new tab's download
    with page.expect_download() as download:
        link.click()
    download.value.save_as(tmp_path / "pilot.zip")
    page.keyboard.press("Escape")

    choose(page, "Copy").get_by_role("button", name="Make the copy").click()
    expect(page.get_by_text("0 joined")).to_be_visible()
    assert open_study(server.workspace, "pilot-2").episodes == pilot.episodes

    page.get_by_role("tab", name="Hand over and back up").click()
    page.locator("input[type=file]").first.set_input_files(tmp_path / "pilot.zip")
    page.get_by_label("Its name here").fill("theirs")
    page.get_by_role("button", name="Unpack it").dblclick()
    expect(page.get_by_text("1 joined")).to_be_visible()
    expect(page.get_by_text("Closed", exact=True)).to_be_visible()

    dialog = choose(page, "Remove")
    expect(dialog.get_by_text("4 responses from 1 real participant")).to_be_visible()
    dialog.get_by_role("button", name="Remove theirs for good").click()
    expect(dialog.get_by_text("nothing was removed")).to_be_visible()
    dialog.get_by_role("textbox").fill("theirs")
    page.keyboard.press("Enter")
    wait_until(lambda: sorted(study_names(server.workspace)) == ["pilot", "pilot-2"])
    assert server.log.people(pilot) == (1, 1)


@pytest.mark.parametrize("path", ["/api/backup", "/api/packs/pilot"])
def test_only_the_organiser_can_download(server, pilot, path):
    assert server.get(path, guest=True).status == 403
    reply = server.get(path)
    assert "cfvqa.json" in zipfile.ZipFile(io.BytesIO(reply.data)).namelist()


def test_a_damaged_image_is_not_served(server):
    study = fake_study(server.workspace, server.log, "damaged", pool=2, groups=["CG-NoExp"])
    path = server.join(study)[1]["test"]["image"]
    study.image_path(path.split("/")[-1]).write_bytes(b"half a picture")
    assert server.http.request("GET", f"{server.url}/{path}").status == 404


def test_the_second_click_of_a_double_click_does_not_press_the_next_button(server, new_page):
    study, page = fake_study(server.workspace, server.log, "undoing", pool=2), new_page()
    for reason in ("First", "Second", "Third"):
        server.log.exclude(study, add_person(server.log, study), reason)
    page.goto(f"{server.url}/results?study=undoing&section=People")
    undo = page.get_by_role("button", name="Undo")
    undo.first.click()
    expect(undo).to_have_count(2)
    undo.first.dispatch_event("click", {"detail": 2})  # on the button that has taken its place
    undo.last.click()
    expect(page.get_by_text("is excluded: Third")).to_have_count(0)
    expect(page.get_by_text("is excluded: Second")).to_be_visible()


def test_a_real_server_stops_a_restore_until_it_has_ended(server, pilot, tmp_path):
    back_up(server.workspace, tmp_path / "backup.zip")
    with pytest.raises(UserError, match=f"A server is running.*{server.port}"):
        restore(server.workspace, tmp_path / "backup.zip")
    server.kill()
    assert "pilot" in restore(server.workspace, tmp_path / "backup.zip").studies
