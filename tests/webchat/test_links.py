from contextlib import closing

import httpx
import pytest

from conversation_memory import InputError, Memory
from conversation_memory.webchat.links import Links
from tests.support.site import Site, post, press

OLD = {
    name: f"http://old/i/{letter * 32}"
    for name, letter in (("p1", "a"), ("Zenobia", "b"), ("(withdrawn)", "c"))
}
OLD_FILE = "participant,link\r\n" + "".join(f"{name},{link}\r\n" for name, link in OLD.items())


@pytest.fixture
def memory(store_url):
    with closing(Memory(budget=99, store=store_url)) as opened:
        yield opened


@pytest.fixture
def links(memory, tmp_path):
    return Links(memory._stored().store.database, "g", tmp_path / "links.csv")


def test_a_code_with_a_link_is_nobody_elses(tmp_path, phone):
    with Site(tmp_path, participants=1) as site:
        site.run("interview", "g.toml", typed="Yes\nQuokkas.\n")
        assert site.states() == {"p1": "not started", "p2": "under way"}
        assert "Quokkas" not in phone(site.links["p1"]).content()
        assert site.links["p1"][-32:].encode() not in (tmp_path / "conversation-memory.db").read_bytes()


def test_erasing_as_withdrawn_closes_the_link_and_takes_the_name_off(tmp_path, phone):
    with Site(tmp_path, "--person", "Zenobia") as site:
        page = phone(site.links["Zenobia"])
        press(page, "Yes")
        site.run("erase", "g-Zenobia", "--withdrawn")
        assert not site.holds("Zenobia")
        assert "You have withdrawn" in press(page, "Send", "For love.")
        assert (
            httpx.post(site.links["Zenobia"], data={"step": "0-consent", "action": "yes"}).status_code == 303
        )
        assert not site.holds("Zenobia") and list(site.states().values()).count("withdrawn") == 1
        site.run("erase", "--study", "g")
        assert httpx.get(site.links["p1"]).status_code == 404
        assert not (tmp_path / "g-links.csv").exists()


def test_a_decline_keeps_no_name_and_may_be_taken_back(tmp_path):
    with Site(tmp_path, "--person", "Zenobia", participants=1) as site:
        link = site.links["Zenobia"]
        post(link, text="No, not with quokkas.")
        assert (list(site.states().values()), site.holds("Zenobia"), site.holds("quokka")) == (
            ["declined"],
            False,
            False,
        )
        for action in ("again", "yes"):
            post(link, action=action)
        assert (list(site.states().values()), site.holds("Zenobia")) == (["under way"], False)


def test_the_links_of_the_first_release_keep_working(tmp_path):
    (tmp_path / "g-links.csv").write_text(OLD_FILE, "utf-8-sig")
    with Site(tmp_path, participants=3) as site:
        base = site.links["p1"][:-32]
        assert [httpx.get(base + link[-32:]).status_code for link in OLD.values()] == [200, 200, 410]
        assert sorted(site.states().values()) == ["not started", "not started", "withdrawn"]


def test_a_name_that_may_have_withdrawn_before_the_store_knew_its_link_stays_out(memory, links):
    memory.conversation("g-Zenobia", metadata={"study": "g"}).erase(withdrawn=True)
    links.path.write_text(OLD_FILE)
    links.invite("http://a", None, 1)
    assert (links.holder("b" * 32), [link.participant for link in links.doubtful]) == (None, ["Zenobia"])
    links.invite("http://a", "Zenobia", 1)
    assert links.holder("b" * 32).code == "Zenobia"


def test_the_file_grows_follows_the_address_and_revokes_a_deleted_row(memory, links):
    memory.conversation("g-p2").append({"role": "user", "content": "Taken."})
    first = links.invite("http://a", None, 2)
    links.path.write_bytes(links.path.read_text("utf-8-sig").replace(",", ";").encode("utf-16"))
    later = links.invite("https://b/", "Zoë", 4)
    assert [link.participant for link in later] == ["p1", "p3", "Zoë", "p4"]
    assert later[0].url == f"https://b/i/{first[0].token}" and later[0].url in links.path.read_text("utf-8")
    links.path.write_text(links.path.read_text("utf-8").replace(f"p1,{later[0].url}", ""), "utf-8")
    assert [link.participant for link in links.invite("https://b", None, 4)] == ["p3", "Zoë", "p4", "p5"]
    assert links.holder(first[0].token) is None


def test_links_outlive_their_file(links):
    [first] = links.invite("http://a", None, 1)
    links.path.unlink()
    for _ in range(2):
        assert [bool(link.url) for link in links.invite("http://a", None, 2)] == [True, False]
    assert links.holder(first.token).code == "p1"
    links.invite("http://a", "p1", 2)
    assert links.holder(first.token) is None


@pytest.mark.parametrize(
    "text",
    ["name,email\nAnn,a@b", "participant,link\np1,http://a/i/p1", f"participant,link\np1,{OLD['p1']},a note"],
)
def test_another_file_is_never_guessed_at(links, text):
    links.path.write_text(text)
    with pytest.raises(InputError, match=r"links\.csv"):
        links.invite("http://a", None, 1)
    assert links.path.read_text() == text
