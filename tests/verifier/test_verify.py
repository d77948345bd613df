import pytest

from conversation_memory import InputError, verify
from conversation_memory.verifier.reasons import Reason
from conversation_memory.verifier.spans import read
from tests.verifier.cases import FAITHFUL, UNFAITHFUL, pair


@pytest.mark.parametrize("case", FAITHFUL)
def test_a_harmless_deletion_passes_and_its_spans_read_as_the_line(case):
    line, source = pair(case)
    verdict = verify(line, source)
    assert verdict.reasons == ()
    assert read(source, verdict.spans) == line
    assert verify(" ".join(source[start:end] for start, end in verdict.spans), source)


@pytest.mark.parametrize("case", UNFAITHFUL)
def test_a_deletion_that_changes_the_meaning_fails_but_the_whole_source_passes(case):
    line, source = pair(case)
    verdict = verify(line, source)
    assert not verdict.ok and verdict.reasons and not verdict.spans
    assert verify(source, source)


@pytest.mark.parametrize(
    ("line", "source", "reason"),
    [
        ("", "We rent.", Reason.EMPTY),
        ("...", "We rent.", Reason.EMPTY),
        ("We rent it gladly.", "We rent it.", Reason.ADDED),
        ("We rent.", "", Reason.ADDED),
        ("Tom pays Ana.", "Ana pays Tom.", Reason.ORDER),
        ("The van costs $9.", "The van is old. The lift costs $9.", Reason.ORDER),
        ("Rent is $9,999.", "Rent is $900.", Reason.FIGURE),
        ("Rent is €900.", "Rent is $900.", Reason.FIGURE),
        ("Rent is $900.", "Rent is $900 per week.", Reason.FIGURE),
        ("The line does 50 MB.", "The line does 50 Mb.", Reason.FIGURE),
        ("It weighs 15 kg.", "It weighs 1.5 kg.", Reason.FIGURE),
        ("Rent is $900.", "Rent is nearly $900.", Reason.BOUND),
        ("We asked Joan.", "We asked John.", Reason.NAME),
        ("We rent.", "We never rent.", Reason.NEGATION),
        ("We never rent.", "We rent.", Reason.NEGATION),
        ("We never rent.", "We never rent vans.", Reason.SCOPE),
        ("We rent.", "We rent unless prices fall.", Reason.CONDITION),
        ("We rent.", "We rent or buy.", Reason.ALTERNATIVE),
        ("They rent.", "They probably rent.", Reason.HEDGE),
        ("They rent.", "Tom says they rent.", Reason.ATTRIBUTION),
        ("We rent.", "We intend to rent.", Reason.INTENTION),
        ("We rent.", "We used to rent.", Reason.PAST),
        ("We rent?", "We rent.", Reason.QUESTION),
        ("No, problems came up.", "No problems came up.", Reason.PUNCTUATION),
        ("Drivers, who speed, lose pay.", "Drivers who speed lose pay.", Reason.PUNCTUATION),
        ("If it rains. We close.", "If it rains, we close.", Reason.PUNCTUATION),
        ("We own it.", "We own it. Just kidding.", Reason.LIMIT),
        ("We own it.", 'He said, "Relax. We own it. Go home."', Reason.QUOTATION),
        ("We use Go. It broke.", "We use Go. We tried Zig. It broke.", Reason.REFERENCE),
        ("Wir kommen acht.", "Wir kommen um acht.", Reason.LANGUAGE),
        ("We rent vans.", "We rent electric vans.", Reason.UNRECOGNISED),
    ],
)
def test_a_refusal_names_the_kind_of_fault(line, source, reason):
    assert reason in verify(line, source).reasons


@pytest.mark.parametrize(
    ("line", "source", "kept"),
    [
        ("we do not rent", "We don’t rent.", "We don’t rent."),
        ("We can't, and won't.", "We cannot and will not.", "We cannot and will not."),
        ("I would pay; he had left", "I'd pay; he'd left.", "I'd pay; he'd left."),
        ("it is a 'full time' job", "It's a “full-time” job!", "It's a “full-time” job!"),
        ("Rent is $1200", "Rent is $1,200.", "Rent is $1,200."),
        ("The cafe\u0301 is ours.", "The café is ours.", "The café is ours."),
        ("We rent, Ana owns.", "We rent. Ana owns.", "We rent. Ana owns."),
        ("We rent. Ana owns.", "We rent, and Ana owns.", "We rent, Ana owns."),
        ("We rent, Ana owns.", "We rent and Ana owns.", "We rent and Ana owns."),
        ("It was an odd day.", "It was a really odd day.", "It was a really odd day."),
        ('He said "go home".', 'He said "Well, go home".', 'He said "Well, go home".'),
        ("we rent\ni own a van", "we rent\nmy dog barks\n\ni own a van", "we rent\n i own a van"),
        ("We own it.", "We own it. Just kidding. Then we bought the lot. We own it.", "We own it."),
    ],
)
def test_spelling_may_differ_and_the_spans_hold_the_sources_own(line, source, kept):
    assert read(source, verify(line, source).spans) == kept


@pytest.mark.parametrize(("line", "source"), [(None, "a"), ("a", b"a"), (["a"], "a")])
def test_anything_but_two_strings_is_an_input_error(line, source):
    with pytest.raises(InputError, match="two strings"):
        verify(line, source)
