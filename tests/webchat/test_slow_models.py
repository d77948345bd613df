import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.site import GUIDE, Site, behind_nginx, post, press, step_of, until

PROBING = GUIDE.replace("max_probes = 0", "skip_answered = false")
FOREVER = ("--patience", "600")


@pytest.fixture
def model(server):
    """It answers nobody until it is `free`."""

    def reply(body):
        server.free.wait(200)
        return json.dumps(server.says)

    server.free, server.reply, server.says = (
        threading.Event(),
        reply,
        {"intent": "answer", "probe": "Since when?"},
    )
    server.flags = ("--base-url", server.url, "--model", "m")
    yield server
    server.free.set()


def send(page, text):
    page.get_by_role("textbox").fill(text)
    page.get_by_role("button", name="Send").click()
    page.locator("form.waiting").wait_for()


def test_behind_a_proxy_a_slow_model_outlasts_its_timeout_and_a_restart_doubles_nothing(
    tmp_path, model, phone
):
    with behind_nginx(tmp_path, *model.flags, *FOREVER, guide=PROBING) as site:
        link = site.links["p1"]
        page = phone(link, java_script_enabled=False)
        press(page, "Yes")
        send(page, "For love.")
        page.wait_for_timeout(4000)
        model.free.set()
        assert page.locator("#question").inner_text() == "Since when?"
        assert len(model.requests) == 1

        site.stop()
        press_while_down = page.get_by_role("button", name="Send")
        page.get_by_role("textbox").fill("Since school.")
        with page.expect_navigation() as down:
            press_while_down.click()
        assert down.value.status == 502
        site.start()
        # The first attempt was stored after all, and the server died before it had answered.
        model.free.clear()
        httpx.post(link, data={"step": "5-question", "action": "send", "text": "Since school."})
        site.restart()
        model.free.set()
        page.reload()
        assert page.locator("#question").inner_text() == "Any staff?"
        assert (page.get_by_role("alert").count(), site.stored("p1")) == (0, ["For love.", "Since school."])


def test_stop_and_reload_do_not_wait_for_the_model_and_what_it_heard_still_counts(tmp_path, model, phone):
    model.says = {"intent": "delete"}
    with Site(tmp_path, *model.flags, *FOREVER, guide=PROBING) as site:
        page = phone(site.links["p1"])
        press(page, "Yes")
        send(page, "None of this is for you to have.")
        assert httpx.get(site.links["p1"]).is_success
        page.get_by_role("button", name="Stop").click()
        page.locator("form.confirm_stop").wait_for()
        assert "are kept" in press(page, "Stop and keep my answers")
        model.free.set()
        until(lambda: site.states()["p1"] == "asked for deletion")
        page.reload()
        assert "has been deleted" in press(page, "Delete my answers")


def test_a_model_that_hangs_is_waited_for_once(tmp_path, model, phone):
    with Site(tmp_path, *model.flags, "--patience", "1.5", guide=PROBING) as site:
        page = phone(site.links["p1"])
        press(page, "Yes")
        assert [press(page, "Send", text) for text in ("For love.", "Two.")] == ["Any staff?", "Where next?"]
        assert (tmp_path / "server.log").read_text().count("no reply within 1.5 seconds") == 1


def test_fifty_answers_are_stored_while_the_model_answers_nobody(tmp_path, model):
    with Site(tmp_path, *model.flags, *FOREVER, guide=PROBING, participants=52) as site:
        *crowd, leaver, newcomer = site.links.values()
        with httpx.Client(timeout=120, follow_redirects=True) as client, ThreadPoolExecutor(50) as pool:
            list(pool.map(lambda link: post(link, client, action="yes"), [*crowd, leaver]))
            sent = pool.map(lambda link: post(link, client, text="For love.").status_code, crowd)
            assert list(sent) == [200] * 50
            with site.memory() as memory:
                last = [memory.conversation(f"g-p{n}").transcript[-1]["content"] for n in range(1, 51)]
            assert last == ["For love."] * 50
            assert step_of(newcomer, client) == "0-consent"
            assert [post(leaver, client, action=each).status_code for each in ("withdraw", "delete")] == [
                200,
                410,
            ]
            model.free.set()
            assert list(pool.map(lambda link: step_of(link, client), crowd)) == ["5-question"] * 50
        assert len(model.requests) == 50
