"""The demo in a real browser, on the base install."""

import re

import pytest

from tests.support.requirements import module, program
from tests.support.rtsp import free_port
from tests.support.service import TOKEN, running

playwright = module("playwright.sync_api")
expect = playwright.expect
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture
def page():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program("chromium"), args=QUIET)
        expect.set_options(timeout=30_000)
        yield browser.new_page()
        browser.close()


def test_the_demo_shows_people_moving_and_never_a_stale_map(page, tmp_path):
    with running(["demo", "--port", 0], tmp_path / "log", TMPDIR=str(tmp_path)) as service:
        page.goto(str(service.http.base_url))
        page.get_by_label("token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("That token was refused")

        page.goto(re.search(r"live map is at (\S+)", service.log.read_text())[1])
        expect(page.get_by_role("status")).to_have_text(
            re.compile(r"Live: [3-9] people, 4 cameras")
        )
        assert TOKEN not in page.url
        expect(page.locator("#people")).not_to_have_text("")
        drawn = page.locator("#people").inner_html()
        page.wait_for_function(
            "old => document.getElementById('people').innerHTML != old", arg=drawn
        )

        camera = service.http.get("/v1/cameras/north-east").json()
        del camera["status"], camera["has_password"]
        camera |= {"id": "<b>door</b>", "source": f"rtsp://127.0.0.1:{free_port()}/door"}
        service.http.post("/v1/cameras", json=camera).raise_for_status()
        expect(page.locator("#floor")).to_contain_text("<b>door</b>")

        service.process.terminate()
        assert service.process.wait(30) == 0
        expect(page.get_by_role("status")).to_have_text("Reconnecting")
        expect(page.locator(".person")).to_have_count(0)
    assert not list(tmp_path.glob("voxtrack-demo-*"))
