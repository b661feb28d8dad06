"""The results page and its downloads, on a real server."""

import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from axe_playwright_python.sync_playwright import Axe
from fakes import fake_study
from harness import STILL
from playwright.sync_api import expect
from responding import QUESTIONS, add_person

from cfvqa_core.participation.log.identity import erase_study
from cfvqa_core.participation.simulation import simulate

GROUPS = ["CG-NoExp", "CF-Grad"]
FILES = ["report.html", "brief.html", "csv.zip", "parquet.zip", "duckdb.zip"]


def answered_study(server, name, **given):
    """Four people. The one from outside, who writes things, is the only one who is never right."""
    given |= {"groups": GROUPS, "pool": 4, "participants": 4, "questions": QUESTIONS}
    study = fake_study(server.workspace, server.log, name, **given)
    for group in (GROUPS[0], GROUPS[1], GROUPS[1]):
        add_person(server.log, study, group, replies={"role": "Design"})
    replies = {"role": "Legal", "why": "<b>My</b> *own* words"}
    add_person(server.log, study, right=lambda _: False, replies=replies, external_id="WORKER77")
    return study


@pytest.fixture(scope="module")
def study(server):
    other = answered_study(server, "other", seed=7)
    study = answered_study(server, "pilot")
    simulate(study, server.log, 1)
    for each in (study, other):
        server.log.set_state(each, "closed")
    return study


def fetch(server, file, query="", name="pilot"):
    return server.get(f"/api/results/{name}/{file}?{query}", guest="view=" in query)


def test_the_organiser_downloads_the_three_tables(server, study):
    archive = zipfile.ZipFile(io.BytesIO(fetch(server, "csv.zip").data))
    assert archive.namelist() == ["pilot.csv", "pilot-participants.csv", "pilot-codebook.csv"]
    assert len(archive.read("pilot.csv").splitlines()) == 1 + 16


def test_simulated_responses_download_apart_and_are_named_so(server, study):
    response = fetch(server, "csv.zip", "simulated=1")
    assert "pilot-simulated-csv.zip" in response.headers["content-disposition"]
    assert (
        len(zipfile.ZipFile(io.BytesIO(response.data)).read("pilot-simulated.csv").splitlines())
        == 1 + 4
    )


def test_many_downloads_at_once_all_arrive(server, study):
    with ThreadPoolExecutor(10) as threads:
        responses = list(threads.map(lambda file: fetch(server, file), FILES * 2))
    assert [response.status for response in responses] == [200] * 10


@pytest.mark.parametrize("file", FILES)
def test_a_stranger_downloads_nothing(server, study, file):
    assert server.get(f"/api/results/pilot/{file}", guest=True).status == 403


def test_a_stakeholder_gets_the_pages_and_no_data(server, study):
    view = f"view={server.log.share(study)}"
    statuses = [fetch(server, file, view).status for file in FILES]
    assert statuses == [200, 200, 403, 403, 403]


def test_a_stakeholders_link_opens_no_other_study(server, study):
    assert fetch(server, "report.html", f"view={server.log.share(study)}", "other").status == 403


def test_a_stakeholder_gets_no_score_of_the_first_colleague_to_finish(server):
    study = fake_study(server.workspace, server.log, "begun", groups=GROUPS, pool=4)
    add_person(server.log, study)
    view = f"view={server.log.share(study)}"
    own, shared = (fetch(server, "report.html", query, "begun").data for query in ("", view))
    assert b"100.0%" in own and b"100.0%" not in shared


def test_a_revoked_link_downloads_nothing(server, study):
    token = server.log.share(study)
    server.log.share(study, revoke=True)
    assert fetch(server, "report.html", f"view={token}").status == 403


@pytest.mark.parametrize(("name", "file"), [("nothing", "report.html"), ("pilot", "log.zip")])
def test_an_unknown_study_or_file_is_not_found(server, study, name, file):
    assert fetch(server, file, name=name).status == 404


@pytest.fixture(scope="module")
def page(server, browser):
    """The organiser's, shared so that Streamlit's code is loaded once."""
    with browser.new_context() as context:
        context.add_init_script(STILL)
        server.sign_in(tab := context.new_page())
        yield tab


def test_the_brief_prints_on_one_sheet(server, study, page):
    page.goto(f"{server.url}/api/results/pilot/brief.html")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1


@pytest.mark.parametrize("file", ["report.html", "brief.html"])
def test_a_page_to_pass_on_is_accessible(server, study, new_page, file):
    page = new_page()
    page.set_content(fetch(server, file).data.decode())
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []


def test_the_organiser_excludes_someone_and_undoes_it_by_keyboard(server, page):
    study = answered_study(server, "excluding")
    page.goto(f"{server.url}/results?study=excluding&section=People")
    page.get_by_role("combobox", name="Person to exclude").press_sequentially("WORKER77")
    expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.get_by_role("textbox", name="Reason").press("Enter")
    expect(page.get_by_text("Give a reason")).to_be_visible()
    add_person(server.log, study)
    expect(page.locator(".cf-headcount")).to_contain_text("5 people have finished")
    expect(page.get_by_text("Give a reason")).to_be_visible()
    page.get_by_role("textbox", name="Reason").press_sequentially("Built *it*")
    page.keyboard.press("Enter")
    expect(page.get_by_text("is excluded: Built *it*")).to_be_visible()
    verdict = page.locator(".cf-verdict")
    expect(verdict).to_contain_text(
        re.compile("equally well.*excluded by hand.*33.3 points better", re.DOTALL)
    )
    page.get_by_role("button", name="Undo").press("Enter")
    expect(verdict).not_to_contain_text("excluded by hand")


def test_an_open_page_leaves_a_rehearsal_when_the_first_real_person_comes(server, page):
    study = fake_study(server.workspace, server.log, "rehearsed", groups=GROUPS, pool=2)
    simulate(study, server.log, 1)
    page.goto(f"{server.url}/results?study=rehearsed")
    expect(page.get_by_text("Simulated responses")).to_be_visible()
    add_person(server.log, study)
    expect(page.get_by_text("Simulated responses")).to_have_count(0)
    page.get_by_text("Simulated", exact=True).click()
    expect(page.get_by_text("Simulated responses")).to_be_visible()


def test_the_briefs_chart_fits_a_phone(server, study, new_page):
    page = new_page()
    page.set_viewport_size({"width": 360, "height": 740})
    page.set_content(fetch(server, "brief.html").data.decode())
    chart = page.get_by_role("img", name="Chart.")
    box = chart.bounding_box()
    assert box["x"] + box["width"] <= 360
    assert box["width"] > 0.9 * chart.evaluate("image => image.naturalWidth")


def test_an_address_opens_two_studies_side_by_side(server, study, page):
    page.goto(f"{server.url}/results?study=pilot&show=Side+by+side&beside=other")
    expect(page.get_by_role("row", name="seed 0 7")).to_be_visible()


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ("study=nothing", "nothing"),
        ("study=pilot&show=Side+by+side&beside=nothing", "no study called “nothing”"),
        ("study=other&responses=simulated&section=Nothing", "no “simulated” responses"),
    ],
)
def test_an_address_that_names_something_unknown_shows_nothing_else(
    server, study, page, asked, said
):
    page.goto(f"{server.url}/results?{asked}")
    expect(page.get_by_role("alert").first).to_contain_text(said)
    expect(page.locator(".cf-verdict")).to_have_count(0)


def test_an_open_page_says_that_its_study_was_removed(server, study, page):
    doomed = answered_study(server, "doomed")
    page.goto(f"{server.url}/results?study=doomed")
    expect(page.locator(".cf-verdict")).to_be_visible()
    erase_study(server.workspace, doomed.name, [doomed.key])
    expect(page.get_by_role("alert")).to_contain_text("“doomed” has been removed")
    expect(page.locator(".cf-verdict")).to_have_count(0)
    page.get_by_text("Brief", exact=True).click()
    expect(page.get_by_text("Brief", exact=True)).to_have_count(0)
    expect(page.get_by_role("alert")).to_contain_text("doomed")


def test_a_filtered_view_is_marked_until_it_is_reset(server, study, page):
    page.goto(f"{server.url}/results?study=pilot&section=Questions")
    expect(page.get_by_text("<b>My</b> *own* words")).to_be_visible()
    page.get_by_role("button", name="Being too fast").click()
    expect(page.get_by_text("What is your role? (with your filters)")).to_be_visible()
    page.get_by_role("button", name="Use the study's rules").click()
    expect(page.get_by_text("with your filters")).to_have_count(0)


def test_a_stakeholders_page_holds_no_ones_words_and_no_other_study(server, study, new_page):
    page, sent = new_page(guest=True), []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(frame))
    )
    asked = "section=Questions&show=Side+by+side&beside=other"
    page.goto(f"{server.url}/results?view={server.log.share(study)}&{asked}")
    page.get_by_role("button", name="Show the results without that").click()
    expect(page.get_by_text("How much do you trust")).to_be_visible()
    page.get_by_role("tab", name="People").click()
    expect(page.get_by_text("After consent")).to_be_visible()
    page.get_by_text("Brief", exact=True).click()
    expect(page.get_by_role("heading", name="What to do next")).to_be_visible()
    received = b"".join(frame for frame in sent if isinstance(frame, bytes))
    assert b"What is your role?" in received
    private = (
        b"*own* words",
        b"Legal",
        b"WORKER77",
        b"Exclude someone",
        b"Compare with",
        b"Who was",
    )
    assert not [words for words in private if words in received]
