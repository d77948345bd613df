import httpx
import pytest

from conversation_memory.interviews.language import shipped
from conversation_memory.webchat.visits import LONGEST_MESSAGE, MESSAGES_A_MINUTE
from tests.support.site import Site, free_port, post, press

MARKUP = "<img src=x onerror=alert(1)></p><script>document.title='x'</script> {{ 7*7 }} &amp;\nzwölf"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), participants=12) as running:
        yield running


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
    assert (site.stored("p1"), page.locator("li").count()) == (None, 0)
    assert page.evaluate("sessionStorage.length") == 0
    site.restart()
    assert page.reload().status == 410
    assert list(site.links) == [f"p{n}" for n in range(2, 13)]


def test_declining_and_stopping_work_without_scripts(site, phone):
    page = phone(site.links["p2"], java_script_enabled=False)
    assert "nothing that you wrote was kept" in press(page, "No")
    assert (site.stored("p2"), site.states()["p2"]) == (None, "declined")
    press(page, "I have changed my mind")
    press(page, "Yes")
    press(page, "Send", "For love.")
    assert "Say" not in press(page, "Stop", "Just me.")
    assert "so far are kept" in press(page, "Stop and keep my answers")
    assert (site.stored("p2"), page.get_by_role("textbox").count()) == (["For love.", "Just me."], 0)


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
        statuses = [post(link, client, text="Pardon?").status_code for _ in range(MESSAGES_A_MINUTE + 1)]
    assert statuses[-2:] == [303, 429]
    assert [post(link, action=action).status_code for action in ("withdraw", "delete")] == [303, 303]
    assert site.stored("p5") is None


def double_tap(page, name):
    """The second tap comes once the next page is there, on whichever of its buttons would do most harm."""
    with page.expect_navigation(wait_until="domcontentloaded"):
        page.get_by_role("button", name=name, exact=True).click()
    worst = page.locator("[value=delete], [value=skip]")
    worst.scroll_into_view_if_needed()
    box = worst.bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    page.wait_for_load_state("networkidle")


def test_a_double_tap_counts_once(site, phone):
    page = phone(site.links["p7"])
    press(page, "Yes")
    # However slow this machine is, the second tap must come within the moment that a finger's would.
    animations = page.context.new_cdp_session(page)
    animations.send("Animation.enable")
    for name, shown in (("Skip question", "Any staff?"), ("Withdraw", "cannot be undone")):
        animations.send("Animation.setPlaybackRate", {"playbackRate": 0.1})
        double_tap(page, name)
        assert shown in page.locator("#question").inner_text()
    assert site.stored("p7") == ["[skipped]"]


def test_a_double_tap_on_one_page_counts_once(site):
    link = site.links["p8"]
    post(link, action="yes")
    for action in ("skip", "skip", "withdraw", "withdraw"):
        assert httpx.post(
            link, data={"step": "3-question", "action": action}, follow_redirects=True
        ).is_success
    assert (site.stored("p8"), site.states()["p8"]) == (["[skipped]"], "asked for deletion")


def test_back_shows_the_open_question_with_an_empty_box(site, phone):
    page = phone(site.links["p9"])
    press(page, "Yes")
    press(page, "Send", "For love.")
    page.go_back()
    assert page.locator("#question").inner_text() == "Any staff?"
    assert page.get_by_role("textbox").input_value() == ""


def test_a_tab_that_is_out_of_date_can_still_refuse_and_delete(site, phone):
    first, second = phone(site.links["p10"]), phone(site.links["p10"])
    press(first, "Yes")
    press(first, "Send", "For love.")
    assert "Shall I delete" in press(second, "No")
    first.reload()
    press(first, "Continue")
    press(first, "Send", "Two.")
    assert "has been deleted" in press(second, "Delete my answers")
    assert "has been deleted" in press(first, "Send", "Leeds.")
    assert site.stored("p10") is None


def test_a_confirmation_after_the_end_offers_what_it_asks(site, phone):
    page = phone(site.links["p11"])
    for name in ("Yes", "Stop", "Stop and keep my answers"):
        press(page, name)
    assert press(page, "Withdraw").endswith("cannot be undone.")
    assert page.get_by_role("button").all_inner_texts() == ["Delete my answers", "Keep my answers"]
    assert "are kept" in press(page, "Keep my answers")
    assert (
        "Why bread? [unanswered]" in site.run("interview", "g.toml", "--coverage", "--person", "p11").stdout
    )


def test_a_preview_stores_nothing_even_without_a_consent_question(tmp_path, phone):
    with Site(tmp_path, guide='questions = ["Why bread?", "Where?"]') as site:
        link = site.links["p1"]
        assert httpx.head(link).is_success and "Why bread?" in httpx.get(link).text
        assert (site.stored("p1"), site.states()["p1"]) == (None, "not started")
        page = phone(link)
        assert press(page, "Send", "For love.") == "Where?"
        assert page.locator("li p").all_inner_texts() == ["Why bread?", "For love.", "Where?"]


@pytest.mark.parametrize(
    ("tag", "yes"), [("de", "Ja, gerne"), ("ja", "はい、同意します。"), ("ar", "نعم، أوافق")]
)
def test_the_page_follows_the_guides_language(tmp_path, phone, tag, yes):
    says, english = shipped()[tag], shipped()["en"]
    guide = f'language = "{tag}"\nconsent = "1?"\nquestions = ["2?", "3?"]\n[phrases]\nskip_button = ">>"'
    with Site(tmp_path, guide=guide) as site:
        page = phone(site.links["p1"])
        assert page.locator("html").get_attribute("lang") == tag
        assert page.evaluate("getComputedStyle(document.body).direction") == ("rtl" if tag == "ar" else "ltr")
        assert press(page, says["send_button"], yes) == "2?"
        seen = page.inner_text("body")
        assert press(page, ">>") == "3?"
        assert press(page, says["send_button"], says["delete"][0]) == says["confirm_delete"]
        seen += page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert press(page, says["delete_button"]) == says["withdrawn"]
        assert [text for key, text in english.items() if str(text) in seen and text not in says[key]] == []


def test_on_loopback_only_its_own_names_are_answered(tmp_path):
    port = free_port()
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
