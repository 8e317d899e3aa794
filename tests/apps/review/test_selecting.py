"""Words are selected alike in Chromium and Firefox, whose selections differ."""

import socket

import pytest
from marionette_driver.marionette import Marionette

from firefox import FirefoxPage
from reviews import Curator, gold, start
from support import NAMES, PAIRS, find_program

pytestmark = pytest.mark.browser

TEXT = "🙂 Google's cafe\u0301 sold 25 teas.\nSo Sam saw Sue in 東京, and שלום too."


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program, folder = find_program("firefox-esr", "firefox"), tmp_path_factory.mktemp("firefox")
    browser = Marionette(bin=program, port=port, headless=True, gecko_log=str(folder))
    try:
        browser.start_session()
        yield FirefoxPage(browser)
    finally:
        browser.cleanup()


@pytest.fixture(params=["page", "firefox"])
def any_page(request):
    return request.getfixturevalue(request.param)


def place(*words):
    return [f"{each}@{TEXT.index(each)}" for each in words]


def test_by_keyboard(any_page):
    with start(NAMES, {"text": TEXT}) as url:
        curator = Curator(any_page, url)
        curator.press("G < < Space")
        curator.press("ArrowRight ArrowRight ) ) Space")
        curator.press(". 2 Shift+ArrowRight Shift+ArrowRight Shift+ArrowLeft Space")
        curator.press("S S S Space")
        curator.press("S o x Backspace l Space")
        curator.press("I ArrowRight Space ArrowRight ( > Space")
        curator.confirm()
    wanted = place("Google", "fe\u0301", "25 teas", "saw", "sold", "東京", "京, a")
    assert [record["name"] for record in gold()[0]] == wanted


def test_by_mouse(any_page):
    marked = {"drug": "Sam saw", "effect": "teas"}
    with start(PAIRS, {"text": TEXT, "records": [marked]}) as url:
        curator = Curator(any_page, url)
        curator.select("eas.\nSo Sa")  # This crosses a line, and starts and ends within marks.
        curator.click_on("Sue", times=2)
        any_page.keyboard.down("Alt")
        curator.select("Goo")
        any_page.keyboard.up("Alt")
        curator.click_on("saw")
        curator.press("n")
        curator.click_on("teas", times=2)
        curator.select("afe")
        curator.confirm()
    wanted = place("teas.\nSo Sam", "Sue", "Goo", "Sam saw", "teas", "cafe\u0301")
    assert [words for record in gold()[0][1:] for words in record.values()] == wanted
