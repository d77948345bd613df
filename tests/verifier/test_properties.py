import re
import sys

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from conversation_memory import verify
from conversation_memory.text.bonds import EARLIER, Bonds
from conversation_memory.text.sentences import split_sentences
from conversation_memory.verifier.reasons import Reason
from tests.verifier.cases import FAITHFUL, UNFAITHFUL, pair

NAMES = ("Ingrid", "Tariq", "Mbeki", "Oksana")


@st.composite
def statements(draw):
    """A faithful line with a name, a figure and perhaps a negation, and its source."""
    name, figure = draw(st.sampled_from(NAMES)), draw(st.integers(2, 99_999))
    verb = draw(st.sampled_from(["pays", "does not pay", "never paid", "has not paid", "will pay"]))
    opener = draw(st.sampled_from(["", "⟦Well, ⟧", "⟦Um, so ⟧", "⟦To be honest, ⟧", "⟦The bus was late. ⟧"]))
    filler = draw(st.sampled_from(["", "⟦, uh,⟧", "⟦, you know,⟧"]))
    closer = draw(st.sampled_from(["", "⟦ The view is nice.⟧"]))
    line, source = pair(f"{opener}{name} {verb}{filler} ${figure} a month for ⟦the ⟧storage.{closer}")
    assert verify(line, source).ok
    return line, source


@given(statements(), st.sampled_from([r"$\g<1>0", r"$1\1", r"$\1.5", r"-$\1", r"€\1", r"$\1k", r"\1", ""]))
def test_a_changed_figure_is_refused(statement, figure):
    line, source = statement
    assert not verify(re.sub(r"\$(\d+)", figure, line), source)


@given(statements(), st.sampled_from([*NAMES, "Ingrida", "Tarik", "We", ""]))
def test_a_changed_name_is_refused(statement, name):
    line, source = statement
    assume(not name or not line.startswith(name))
    assert not verify(f"{name} {line.partition(' ')[2]}", source)


@given(statements(), st.integers(0, 8))
def test_a_lost_moved_or_added_negation_is_refused(statement, place):
    line, source = statement
    words = [word for word in line.split() if word not in ("not", "never")]
    for changed in (" ".join(words), " ".join([*words[:place], "not", *words[place:]])):
        assert changed == line or not verify(changed, source)


@given(statements(), st.data())
def test_a_changed_order_is_refused(statement, data):
    line, source = statement
    words = data.draw(st.permutations(line.split()))
    assume(words != line.split())
    assert not verify(" ".join(words), source)


@given(st.sampled_from(FAITHFUL), st.sampled_from(["never", "9", "Zed", "maybe"]), st.integers(0, 12))
def test_any_added_word_is_refused(case, word, place):
    line, source = pair(case)
    words = line.split()
    assert not verify(" ".join([*words[:place], word, *words[place:]]), source)


PIECES = sorted({piece for case in (*FAITHFUL, *UNFAITHFUL) for piece in pair(case)[1].split(" ")})
MARKS = [*list("\n\"'“”()[]-—,.?!:;*#>`\\\x00�İß"), "```", "\r\n", "\n\n- ", "1. "]
OPENINGS = [" ".join(pair(case)[1].split(" ")[:3]) for case in (*FAITHFUL, *UNFAITHFUL)]


@settings(max_examples=400)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(PIECES)
            | st.sampled_from(MARKS)
            | st.sampled_from(OPENINGS)
            | st.text(max_size=3),
            st.booleans(),
        ),
        max_size=12,
    )
)
def test_any_text_gets_a_verdict_and_bonds(pieces):
    source, line = " ".join(piece for piece, _ in pieces), " ".join(piece for piece, kept in pieces if kept)
    verdict = verify(line, source)
    assert verdict.ok != bool(verdict.reasons) and set(verdict.reasons) <= set(Reason)
    edges = [edge for span in verdict.spans for edge in span]
    assert edges == sorted(edges) and all(0 <= edge <= len(source) for edge in edges)
    spans = split_sentences(source)
    assert "".join("".join(source[start:end] for start, end in spans).split()) == "".join(source.split())
    assert all(
        EARLIER <= other < len(spans)
        for needs in map(Bonds(source, spans).needs, range(len(spans)))
        for other in needs
    )


def steps(work):
    """Calls of functions, built-in ones included: a measure of work that needs no clock."""
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize(
    "piece",
    [
        "the ",
        "um, ",
        "we pay the rent and ",
        "Sorry, 1. ",
        "Yeah. ",
        'He said "Go. ',
        "- a\n",
        "(a, ",
        "It is. ",
        "uh, you know, we, ",
    ],
)
def test_work_grows_in_step_with_the_source(piece):
    def work(times):
        source = piece * times + "end."
        for line in (source, "end.", source.replace(piece.split()[0], "")):
            verify(line, source)
        spans = split_sentences(source)
        list(map(Bonds(source, spans).needs, range(len(spans))))

    work(2)
    assert steps(lambda: work(400)) < 2.3 * steps(lambda: work(200))
