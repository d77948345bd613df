import re
import socket
import subprocess
import sys
from contextlib import closing

import httpx
import pytest

from conversation_memory import InputError, Memory
from conversation_memory.webchat.links import LinkFile
from conversation_memory.webchat.visits import LONGEST_MESSAGE, MESSAGES_A_MINUTE

GUIDE = """
title = "Bakeries <b>"
consent = "Do you agree to take part?"
information = "Only Ann will see your answers."
max_probes = 0
questions = ["Why bread?", "Any staff?", "Where next?"]
"""
MARKUP = "<img src=x onerror=alert(1)></p><script>document.title='x'</script> {{ 7*7 }} &amp;\nzwölf"


class Site:
    """The real command, with no model."""

    def __init__(self, folder, *flags, port=0):
        self.folder, self.flags, self.port = folder, flags, port
        (folder / "g.toml").write_text(GUIDE)
        self.start()

    def start(self):
        command = ["interview", "g.toml", "--web", "--participants", "6", "--port", str(self.port)]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "conversation_memory", *command, *self.flags],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.links = {}
        while "p6" not in self.links:
            name, link = self.process.stdout.readline().split()
            self.links[name] = link
        self.port = httpx.URL(link).port

    def stop(self):
        self.process.kill()
        self.process.communicate()

    def restart(self):
        self.stop()
        self.start()

    def stored(self, name):
        with closing(Memory(budget=99, store=self.folder / "conversation-memory.db")) as memory:
            held = {each.id for each in memory.conversations()}
            said = memory.conversation(f"g-{name}").transcript
            return [each["content"] for each in said[3::2]] if f"g-{name}" in held else None


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    running = Site(tmp_path_factory.mktemp("site"))
    yield running
    running.stop()


@pytest.fixture
def phone(browser):
    """A script error, a policy violation or a request to another address fails the test."""
    contexts, problems = [], []

    def open_page(link, **options):
        contexts.append(
            browser.new_context(viewport={"width": 320, "height": 568}, is_mobile=True, **options)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda message: "status of 4" in message.text or problems.append(message.text))
        page.on("request", lambda request: request.url == link or problems.append(request.url))
        page.goto(link)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


def press(page, name, text=None):
    if text is not None:
        page.get_by_role("textbox").fill(text)
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()
    return page.locator("#question").inner_text()


def post(link, **form):
    step = re.search(r'name="step" value="(.*?)"', httpx.get(link).text)[1]
    return httpx.post(link, data={"step": step, **form})


def test_an_interview_on_a_phone_survives_a_reload_and_a_restart_and_is_withdrawn(site, phone):
    link = site.links["p1"]
    page = phone(link)
    assert "Only Ann will see" in press(page, "Send", "Who will see my answers?")
    assert site.stored("p1") is None
    assert press(page, "Yes") == "Why bread?"
    assert press(page, "Send", MARKUP + "x" * 200) == "Any staff?"
    assert page.locator("li.yours p").last.inner_text() == MARKUP + "x" * 200
    assert page.title() == page.get_by_role("heading").inner_text() == "Bakeries <b>"
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.evaluate("document.activeElement.labels[0].textContent") == "Your answer"

    page.get_by_label("Your answer").fill("Half a thou")
    page.reload()
    assert page.get_by_label("Your answer").input_value() == "Half a thou"
    assert page.get_by_role("progressbar", name="Question 2 of 3").is_visible()
    site.restart()
    assert site.links["p1"] == link
    assert press(page, "Send", "Two.") == "Where next?"
    assert site.stored("p1") == [MARKUP + "x" * 200, "Two."]

    assert "cannot be undone" in press(page, "Withdraw")
    assert press(page, "Continue") == "Where next?"
    assert "last question" in press(page, "Skip question")
    press(page, "Withdraw")
    assert "has been deleted" in press(page, "Delete my answers")
    assert (site.stored("p1"), page.locator("li").count()) == (None, 1)
    assert page.evaluate("sessionStorage.length") == 0
    site.restart()
    assert page.reload().status == 410
    assert list(site.links) == ["p2", "p3", "p4", "p5", "p6"]


def test_declining_and_stopping_work_without_scripts(site, phone):
    page = phone(site.links["p2"], java_script_enabled=False)
    assert "nothing that you wrote was kept" in press(page, "No")
    assert site.stored("p2") is None
    press(page, "I have changed my mind")
    press(page, "Yes")
    press(page, "Send", "For love.")
    press(page, "Stop")
    assert "so far are kept" in press(page, "Stop and keep my answers")
    assert (site.stored("p2"), page.get_by_role("textbox").count()) == (["For love."], 0)


def test_a_link_opens_only_its_own_interview(site):
    link = site.links["p3"]
    assert link.startswith("http://127.0.0.1:")
    post(link, action="yes")
    post(link, text="A secret.")
    assert "A secret." in httpx.get(link).text
    assert "A secret." not in httpx.get(site.links["p6"]).text
    base = link.rpartition("/i/")[0]
    for other in (link[:-1], f"{base}/i/p3", f"{base}/i/g-p3", f"{base}/i/", base):
        assert httpx.get(other).status_code == 404
    assert (site.folder / "g-links.csv").stat().st_mode & 0o077 == 0


def test_a_form_counts_once_and_a_refused_message_stays_in_the_box(site):
    link = site.links["p4"]
    post(link, action="yes")
    assert [httpx.post(link, data={"step": "3-question", "text": "Rye."}).status_code for _ in "12"] == [
        303,
        303,
    ]
    stale = httpx.post(link, data={"step": "3-question", "text": "From another tab."})
    assert stale.status_code == 409 and "From another tab.</textarea>" in stale.text
    long = post(link, text="é" * (LONGEST_MESSAGE + 1))
    assert long.status_code == 413 and "é</textarea>" in long.text
    assert post(link, text="x" * 300_000).status_code == 413
    assert post(link, text=" ").status_code == 400
    assert post(link, text="語" * LONGEST_MESSAGE).status_code == 303
    assert site.stored("p4") == ["Rye.", "語" * LONGEST_MESSAGE]


def test_the_rate_is_limited_but_leaving_is_not(site):
    link = site.links["p5"]
    post(link, action="yes")
    with httpx.Client() as client:
        forms = ({"step": f"{3 + 2 * n}-question", "text": "Pardon?"} for n in range(MESSAGES_A_MINUTE + 1))
        assert [client.post(link, data=form).status_code for form in forms][-2:] == [303, 429]
    assert [post(link, action=action).status_code for action in ("withdraw", "delete")] == [303, 303]
    assert site.stored("p5") is None


def test_the_file_of_links_grows_follows_the_address_and_is_never_guessed_at(tmp_path):
    def codes(first):
        return (f"p{n}" for n in range(first, 99) if n != 2)

    path = tmp_path / "links.csv"
    first = LinkFile(path, "http://a").invite(None, 2, codes)
    path.write_bytes(path.read_text("utf-8-sig").replace(",", ";").encode("utf-16"))
    later = LinkFile(path, "https://b/").invite("Zoë", 4, codes)
    assert (later[:2], [link.participant for link in later]) == (first, ["p1", "p3", "Zoë", "p4"])
    assert f"https://b/i/{first[0].token}" in path.read_text("utf-8")
    for text in (
        "name,email\nAnn,a@b",
        "participant,link\np1,http://a/i/p1",
        f"participant,link\np1,http://a/i/{first[0].token},a note",
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=r"links\.csv"):
            LinkFile(path, "http://a").invite(None, 1, codes)
        assert path.read_text() == text


def test_on_loopback_only_its_own_names_are_answered(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = Site(tmp_path, "--public-url", "https://étude.example/a", port=port)
    token = site.links["p1"].rpartition("/")[2]

    def get(path, host):
        return httpx.get(
            f"http://127.0.0.1:{port}{path}", headers={"Host": host}, trust_env=False, timeout=60
        )

    try:
        for host in ("xn--tude-9oa.example", f"localhost:{port}"):
            assert get(f"/i/{token}", host).status_code == 200
        for path in ("/", f"/i/{token}"):
            refusal = get(path, f"other.example:{port}")
            assert (refusal.status_code, "Bakeries" in refusal.text) == (403, False)
    finally:
        site.stop()
