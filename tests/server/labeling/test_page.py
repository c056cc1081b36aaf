import json
import threading
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from textkin.labeling.outputs import Paths
from textkin.labeling.setup import Setup, open_worker
from textkin.labeling.texts import Texts

pytest.importorskip("fastapi")

MARKUP = "<img src=x onerror=alert(1)>"
TEXTS = [f"{MARKUP} text number {number}" for number in range(30)]
FEW = {"billing": "", "login": "passwords", MARKUP: ""}


@pytest.fixture
def serve(tmp_path):
    """Starts a real server, and returns its address and its session. Nothing is trained."""
    from textkin.server import run
    from textkin.server.access import Access
    from textkin.server.labeling.app import create_app

    def start(texts=TEXTS, classes=FEW, token=None):
        setup = Setup(Paths.of(tmp_path / "l.csv"), Texts(texts), ["text"], classes=classes)
        worker = stack.enter_context(open_worker(setup))
        server = run.create_server(create_app(worker, Access(token=token), lambda: None))
        bound = run.bind("127.0.0.1", 0)
        bound.listen()
        port, thread = bound.getsockname()[1], threading.Thread(target=server.run, args=[[bound]])
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return f"http://127.0.0.1:{port}/", worker.session

    with ExitStack() as stack:
        yield start


def visit(page, url):
    page.goto(url)
    page.wait_for_selector("#query")


def press(page, *keys, typed=""):
    """The last key calls the server. Returns the text that was on show."""
    shown = page.text_content("#text")
    page.keyboard.type(typed)
    with page.expect_response(lambda reply: not reply.url.endswith("next")):
        for key in keys:
            page.keyboard.press(key)
    while page.evaluate("busy"):
        page.wait_for_timeout(10)
    return shown


def stored(session):
    return {one.text: one.labels for one in session.store.decisions()}


def test_the_keyboard_does_everything_and_texts_stay_text(serve, page):
    (url, session), requested, complaints = serve(), [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    visit(page, url)
    expected = {
        press(page, "3"): [MARKUP],
        press(page, "Enter", typed="passw"): ["login"],
        press(page, "Enter", "Enter", typed="a2nd"): ["a2nd"],
        press(page, "ArrowRight"): None,
        press(page, "0"): [],
        press(page, "+", "1", "2", "3", "3", "Enter"): ["billing", "login"],
    }
    mistaken = press(page, "+", "1")
    press(page, "ArrowLeft")
    assert page.text_content("#text") == mistaken
    assert stored(session) == expected
    page.keyboard.type("/a2nd")
    page.locator("#history li:only-child").wait_for()
    press(page, "ArrowDown", "Enter")
    expected[press(page, "1")] = ["billing"]
    assert (len(expected), stored(session)) == (6, expected)
    assert page.locator("img").count() == 0
    assert all(one.startswith(url) for one in requested)
    assert complaints == []


def test_many_classes_are_found_by_typing_and_only_chosen_rows_have_suggestions(serve, page):
    url, session = serve(classes=dict.fromkeys([*map(str, range(149)), "card_arrival"], ""))
    session.offer([], {key: [("77", 0.6), ("5", 0.3)] for key in session.texts.by_key})
    visit(page, url)
    assert page.locator("#options kbd:not(:empty), #options [aria-selected=true]").count() == 0
    expected = {
        press(page, "Enter", typed="arr car"): ["card_arrival"],
        press(page, "2"): ["5"],
        press(page, "Enter"): ["77"],
        press(page, "Enter", typed=" 12"): ["12"],
    }
    assert stored(session) == expected


def test_a_second_tab_and_a_held_key_misplace_nothing(serve, page):
    (url, session), other = serve(), page.context.browser.new_page()
    visit(page, url)
    visit(other, url)
    first, second = press(page, "1"), press(page, "1")
    assert press(other, "2") == first
    assert "had been labelled billing" in other.inner_text("#notice")
    press(other, "ArrowLeft")
    page.dispatch_event("#query", "keydown", {"key": "1", "repeat": True})
    third = press(page, "2")
    visit(page, url)
    assert stored(session) == {first: ["billing"], second: ["billing"], third: ["login"]}
    assert page.locator("#history li").count() == 3


def test_a_decision_that_cannot_be_stored_is_not_confirmed(serve, page):
    url, session = serve()
    visit(page, url)
    session.store._database.execute("PRAGMA query_only = 1")
    assert press(page, "1") == page.text_content("#text")
    assert page.inner_text("#notice").startswith("Not saved. Cannot use")
    assert session.log == []


def test_long_and_right_to_left_texts_fit_a_phone(serve, page):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, serve(["مرحبا بالعالم! " * 9000 + "x" * 500], {"y" * 150: "", "z": ""})[0])
    assert page.text_content("#text").endswith("more characters]")
    assert page.locator("#options li").last.bounding_box()["y"] < 700
    press(page, "1")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_services_access_rules_hold(serve):
    token = "a-token-for-these-tests"
    url, allowed = serve(token=token)[0], {"Authorization": f"Bearer {token}"}

    def post(headers, body=b"{}"):
        try:
            return json.load(
                build_opener(ProxyHandler({})).open(Request(f"{url}next", body, headers))
            )
        except HTTPError as error:
            return error.code

    assert post(allowed)["item"]["text"] in TEXTS
    assert post({}) == 401
    assert post(allowed | {"Sec-Fetch-Site": "cross-site"}) == 403
    assert post(allowed | {"Host": "example.com"}) == 400
    assert post(allowed, b"[") == 422
