"""Every page for every role, through a real nginx with the configuration in the docs."""

import re
import shutil
import subprocess
from collections import namedtuple

import pytest
from fakes import fake_study
from harness import CFVQA, Server, cfvqa, free_port, listening, need, wait_until
from playwright.sync_api import expect
from responding import add_person
from visiting import begin, play, ready, take

from cfvqa_core.base.workspace import SHIPPED, Workspace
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
Proxy = namedtuple("Proxy", "tls plain")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """With no model to load, since the pages are only opened."""
    workspace = Workspace(tmp_path_factory.mktemp("roles"))
    offline = {"HF_HUB_CACHE": str(workspace.root / "empty"), "HF_HUB_OFFLINE": "1"}
    with Server(workspace, environment=offline) as running:
        yield running


@pytest.fixture(scope="module")
def proxy(server, tmp_path_factory):
    """The addresses of an nginx that adds TLS, and of one that adds nothing at all."""
    tmp_path, plain_port = tmp_path_factory.mktemp("nginx"), free_port()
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
    block += (
        f"server {{ listen 127.0.0.1:{plain_port}; location / {{ proxy_pass {server.url}; }} }}"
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
        yield Proxy(f"https://localhost:{port}", f"http://127.0.0.1:{plain_port}")
        process.kill()


@pytest.fixture(scope="module")
def study(server):
    fake_study(server.workspace, server.log, "private-study", pool=2, question="Is it private?")
    return fake_study(server.workspace, server.log, "shared-study", pool=2, id_parameter="who")


def test_a_page_checks_the_role_as_the_first_request_after_a_start(server, new_page):
    page = new_page(guest=True)
    page.goto(f"{server.url}/studies")
    expect(page.get_by_role("heading", name="You need a link")).to_be_visible()
    expect(page.get_by_text("cfvqa link")).to_be_visible()


@pytest.mark.parametrize(
    "path", ["backup", "packs/shared-study", "results/shared-study/csv.zip", "reports/any/rows.csv"]
)
def test_a_plain_proxy_does_not_make_a_stranger_the_organiser(server, proxy, study, path):
    refused = server.http.request("GET", f"{proxy.plain}/api/{path}")
    assert refused.status == 403 and b"cfvqa link" in refused.data


def test_only_the_right_key_is_traded_for_a_cookie(server, proxy):
    assert server.http.request("GET", f"{proxy.plain}/organiser?key=guess").status == 403
    cookie = server.http.request("GET", cfvqa(server.workspace, "link")["link"]).headers[
        "Set-Cookie"
    ]
    assert "HttpOnly" in cookie
    headers = {"Cookie": cookie.split(";")[0]}
    assert server.http.request("GET", f"{proxy.plain}/api/backup", headers=headers).status == 200


def test_a_server_opens_a_browser_with_the_key_and_stops_cleanly_when_asked(workspace, tmp_path):
    opened = tmp_path / "opened"
    (script := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    script.chmod(0o755)
    command = (*CFVQA, "serve", "--port")
    with Server(workspace, command=command, environment={"BROWSER": str(script)}) as server:
        link = wait_until(lambda: opened.exists() and opened.read_text().strip())
        assert link == f"http://localhost:{server.port}/organiser?key={server.key}"
        server.process.terminate()
        assert server.process.wait(60) == 0


def test_a_stakeholders_link_opens_no_organisers_page(server, proxy, study, new_page):
    guest, view = new_page(guest=True), f"?view={server.log.share(study)}"
    for path in PAGES:
        guest.goto(f"{server.url}/{path}{'' if path == 'results' else view}")
        expect(guest.get_by_role("heading", name="You need a link")).to_be_visible()
        assert "private-study" not in guest.content()
    guest.goto(f"{server.url}/participant?study=shared-study&preview=CF-Grad")
    expect(guest.get_by_text("Only the organiser can preview")).to_be_visible()


def test_a_participant_and_a_stakeholder_through_a_proxy(server, proxy, study, new_page):
    visits, guest = Visits(study, server.log), new_page(guest=True, ignore_https_errors=True)
    visits.comment(take(visits, link={"who": "WORKER77"})[0], "My own words")
    for _ in range(3):  # as few as a stakeholder gets a score for
        add_person(server.log, study)
    begin(guest, f"{proxy.tls}/participant?study=shared-study&who=W2")
    play(guest, range(3))
    ready(guest, 3)
    expect(guest.get_by_role("link", name="Studies")).to_have_count(0)

    guest.goto(f"{proxy.tls}/results?view={server.log.share(study)}&section=Episodes")
    expect(guest.get_by_text("held back until the study has closed")).to_be_visible()
    assert "What color is it?" not in guest.content()
    guest.get_by_role("tab", name="People").click()
    expect(guest.get_by_text("After consent")).to_be_visible()
    guest.get_by_role("button", name="Not finishing").click()
    expect(guest.get_by_text("predicts the model (with your filters)")).to_be_visible()
    chart = guest.get_by_test_id("stVegaLiteChart").first
    chart.evaluate("chart => chart.kept = true")
    take(visits, link={"who": "W3"})
    expect(guest.get_by_text("5 of 30 planned")).to_be_visible()
    expect(guest.get_by_text("predicts the model (with your filters)")).to_be_visible()
    expect(guest.get_by_text("After consent")).to_be_visible()
    assert chart.evaluate("chart => chart.kept")
    guest.get_by_test_id("stPopoverButton").click()
    with guest.expect_download() as download:
        guest.get_by_role("link", name="Report").click()
    expect(guest.get_by_role("link", name="Data (CSV)")).to_have_count(0)
    people = [row.id for row in server.rows(study, schema.participants)]
    seen = guest.content() + download.value.path().read_text()
    assert not [
        secret
        for secret in ("WORKER77", "My own words", "private-study", *people)
        if secret in seen
    ]
    server.log.share(study, revoke=True)
    expect(guest.get_by_text("This link no longer works")).to_be_visible()


def test_no_page_contacts_another_host(server, proxy, study, new_page):
    page, asked = new_page(guest=True, ignore_https_errors=True), []
    elsewhere = re.compile(f"^(?!{re.escape(proxy.tls)}/)")
    page.route(elsewhere, lambda route: (asked.append(route.request.url), route.abort()))

    def check(shown):
        expect(shown.first).to_be_visible()
        expect(page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-script-state", "notRunning"
        )
        # A browser with no window may never fetch its icon.
        icon = page.locator("link[rel~=icon]").get_attribute("href")
        assert icon.startswith("data:") and not asked

    page.goto(f"{proxy.tls}/participant?study=shared-study&who=W4")
    check(page.get_by_role("button", name="I agree"))
    page.goto(f"{proxy.tls}/results?view={server.log.share(study)}")
    check(page.locator(".cf-verdict"))
    page.goto(f"{proxy.tls}/organiser?key={server.key}")
    for path, heading in PAGES.items():
        page.get_by_test_id("stTopNavLink").filter(has_text=path.title() or "Home").last.click()
        check(page.get_by_role("heading", name=heading))
