import json

import pytest
from typer.testing import CliRunner

from conversation_memory import InputError, ProviderError, verify
from conversation_memory.cli import build_app
from conversation_memory.evaluation.fade_losses import Details, details_in

PASSAGE = (
    "We opened the café in Ghent in 2016, with a loan of about €80,000. My sister Ana keeps the books. "
    "The first winter was probably the hardest one, because the oven broke. We have 12 people now. "
    "Sorry, no, 15 people. Most of the bread goes to restaurants, and the rest is sold over the counter. "
    "I think we might open a second shop in Bruges if the bank agrees. We pay roughly €2,400 a month in rent."
)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "passage.txt"
    path.write_text(PASSAGE, "utf-8")
    return path


def run(*arguments):
    return CliRunner().invoke(build_app(), ["fade", *map(str, arguments)], env={"COLUMNS": "400"})


def passes(*arguments):
    return json.loads(run(*arguments, "--json").stdout)["passes"]


def test_the_chain_only_ever_loses_and_the_record_stays_true_at_the_same_size(file):
    results, previous = passes(file), {"text": PASSAGE, "content_left": 1}
    assert [result["number"] for result in results] == [1, 2, 3, 4, 5]
    for result in results:
        chain, record = result["chain"], result["record"]
        assert all(sentence in previous["text"] for sentence in chain["text"].split(". "))
        assert 0 < chain["content_left"] <= previous["content_left"]
        assert record["tokens"] <= chain["tokens"]
        assert not record["text"] or verify(record["text"].replace(" …", ""), PASSAGE)
        assert all(lost not in chain["text"] for lost in chain["lost"]["figures"] + chain["lost"]["names"])
        previous = chain
    assert results[0]["record"]["text"] and previous["content_left"] < 0.4 and all(previous["lost"].values())


def test_a_model_summarises_its_own_summary_and_what_crept_in_is_marked(file, server):
    replies = iter(
        ["<think>Hm.</think>My sister Ana keeps the books. We pay $9,999 in Paris.", "Ana \x1b[2Jowns it."]
    )
    server.reply = lambda _: next(replies)
    output = run(file, "--passes", 2, "--base-url", server.url, "--model", "m").stdout
    asked = [request["messages"][-1]["content"] for request in server.requests]
    assert asked == [PASSAGE, "My sister Ana keeps the books. We pay $9,999 in Paris."]
    assert "Not verified: We pay $9,999 in Paris." in output and "Crept in: $9,999, Paris" in output
    assert "Not verified: My sister" not in output and "\x1b" not in output


def test_an_empty_summary_is_an_error(file, server):
    server.reply = lambda _: "<think>Still thinking"
    assert isinstance(run(file, "--base-url", server.url, "--model", "m").exception, ProviderError)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_result_does_not_depend_on_how_the_file_was_saved(file, encoding):
    expected = passes(file, "--passes", 1)
    file.write_bytes(f"{PASSAGE}\r\n".encode(encoding))
    assert passes(file, "--passes", 1) == expected


def test_a_transcript_is_read_as_its_words(tmp_path):
    path = tmp_path / "chat.json"
    path.write_text(
        json.dumps([{"role": "user", "content": "Tell me."}, {"role": "assistant", "content": PASSAGE}])
    )
    text = passes(path, "--passes", 1)[0]["chain"]["text"]
    assert "€2,400" in text and "role" not in text


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no words"), ("... !", "no words"), ("word " * 50_000, "too long"), (None, "cannot be read")],
    ids=range(4),
)
def test_an_unusable_file_is_explained(tmp_path, text, cause):
    path = tmp_path / "passage.txt"
    if text is not None:
        path.write_text(text)
    error = run(path).exception
    assert isinstance(error, InputError) and cause in str(error)


def test_figures_names_and_hedges_are_found_as_written():
    details = details_in(
        "Marketing is dull. Ana left Van Dijk's firm in May. I think it cost about $1,200, or two vans."
    )
    assert details == Details(("$1,200", "two"), ("Ana", "Van Dijk", "May"), ("I think", "about"))
    assert details.missing_from("Ana paid $1200.") == Details(
        ("two",), ("Van Dijk", "May"), ("I think", "about")
    )
