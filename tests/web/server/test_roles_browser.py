"""Every page for every role, through a real nginx with the configuration in the docs."""

import re
import shutil
import subprocess

import pytest
from fakes import fake_study
from harness import Server, free_port, listening, need, wait_until
from playwright.sync_api import expect
from visiting import begin, play, ready, take

from cfvqa_core.base.workspace import SHIPPED
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.visits import Visits

PAGES = {
    "studies": "Studies",
    "": "Do people understand",
    "data": "Data",
    "model": "Model",
    "generator": "Generator",
    "attention": "Paint attention",
    "results": "Results",
    "retrieval": "Retrieval",
}


@pytest.fixture
def proxy(server, tmp_path):
    """The address of an nginx that adds TLS."""
    nginx = need(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx is not installed")
    port = free_port()
    certificate = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
    )
    subprocess.run(["openssl", *certificate.split()], cwd=tmp_path, check=True, capture_output=True)
    block = re.search(
        r"```nginx\n(.*?)```", (SHIPPED / "docs" / "hosting.md").read_text(), re.DOTALL
    )[1]
    block = (
        block.replace("443", f"127.0.0.1:{port}")
        .replace("8501", str(server.port))
        .replace("/etc/ssl/study", str(tmp_path))
    )
    folders = "".join(
        f"{kind}_temp_path {tmp_path};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    config = (
        f"daemon off; master_process off; pid pid; events {{}} http "
        f"{{ access_log off; {folders} {block} }}"
    )
    (tmp_path / "nginx.conf").write_text(config)
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as process:
        wait_until(lambda: listening(port))
        yield f"https://localhost:{port}"
        process.kill()


def refused_everywhere(page, url, query=""):
    for path in PAGES:
        if not (path == "results" and "view=" in query):
            page.goto(f"{url}/{path}{query}")
            expect(page.get_by_role("heading", name="You need a link")).to_be_visible()
            assert "private-study" not in page.content()


def test_each_role_through_a_proxy(server, proxy, new_page):
    study = fake_study(
        server.workspace, server.log, "shared-study", episodes=2, recruitment="mturk"
    )
    fake_study(server.workspace, server.log, "private-study")
    visits = Visits(study, server.log)
    visits.comment(take(visits, link={"workerId": "WORKER77"})[0], "My own words")
    guest = new_page(guest=True, ignore_https_errors=True)

    begin(guest, f"{proxy}/participant?study=shared-study&workerId=W2")
    play(guest, range(3))
    ready(guest, 3)
    expect(guest.get_by_role("link", name="Studies")).to_have_count(0)
    refused_everywhere(guest, proxy)
    guest.goto(f"{proxy}/participant?study=shared-study&preview=CF-Grad")
    expect(guest.get_by_text("Only the organiser can preview")).to_be_visible()

    view = f"?view={server.log.share(study)}"
    refused_everywhere(guest, proxy, view)
    guest.goto(f"{proxy}/results{view}")
    guest.get_by_role("tab", name="People").click()
    guest.get_by_role("button", name="Not finishing").click()
    expect(guest.get_by_text("predicts the model (with your filters)")).to_be_visible()
    guest.locator(".vega-embed svg, [data-testid=stVegaLiteChart] svg").first.evaluate(
        "svg => svg.closest('[data-testid=stVegaLiteChart]').kept = true"
    )
    take(visits, link={"workerId": "W3"})
    expect(guest.get_by_text("2 of 30 planned")).to_be_visible()
    expect(guest.get_by_text("predicts the model (with your filters)")).to_be_visible()
    expect(guest.get_by_text("After consent")).to_be_visible()
    assert guest.locator("[data-testid=stVegaLiteChart]").first.evaluate("chart => chart.kept")
    guest.get_by_test_id("stPopoverButton").click()
    expect(guest.get_by_role("link", name="Data (CSV)")).to_have_count(0)
    with guest.expect_download() as download:
        guest.get_by_role("link", name="Report").click()
    secrets = [
        "WORKER77",
        "My own words",
        "private-study",
        *(row.id for row in server.rows(study, schema.participants)),
    ]
    assert not [
        secret
        for secret in secrets
        if secret in guest.content() + download.value.path().read_text()
    ]
    server.log.share(study, revoke=True)
    expect(guest.get_by_text("This link no longer works")).to_be_visible()

    organiser = new_page(guest=True, ignore_https_errors=True)
    organiser.goto(f"{proxy}/organiser?key={server.log.secret('organiser_key')}")
    for path, heading in PAGES.items():
        organiser.goto(f"{proxy}/{path}")
        expect(organiser.get_by_role("heading", name=heading).first).to_be_visible()


@pytest.mark.parametrize("path", PAGES)
def test_a_page_checks_the_role_as_the_first_request_after_a_start(workspace, new_page, path):
    with Server(workspace, "--public-url", "https://study.test") as server:
        page = new_page(guest=True)
        page.goto(f"{server.url}/{path}")
        expect(page.get_by_role("heading", name="You need a link")).to_be_visible()
