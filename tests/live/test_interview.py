import pytest

from tests.support.site import GUIDE, behind_nginx, press

pytestmark = pytest.mark.live

ANSWERS = (
    "My aunt had a bakery, and I took it over in 2019.",
    "Two part-time bakers.",
    "A second shop in Leeds.",
)


def test_a_small_model_behind_a_proxy_neither_derails_an_interview_nor_hinders_a_withdrawal(
    live_url, tmp_path, browser
):
    flags = ("--base-url", live_url, "--model", "smollm2", "--max-tokens", "48", "--patience", "60")
    with behind_nginx(tmp_path, *flags, guide=GUIDE.replace("max_probes = 0", "")) as site:
        page = browser.new_page(viewport={"width": 320, "height": 568})
        page.goto(site.links["p1"])
        asked = [press(page, "Yes"), *(press(page, "Send", answer) for answer in ANSWERS)]
        assert site.stored("p1") == list(ANSWERS)
        assert not any("{" in each or "JSON" in each for each in asked)
        assert "Shall I delete" in press(page, "Withdraw")
        assert "has been deleted" in press(page, "Delete my answers")
