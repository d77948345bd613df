from pathlib import Path

import pytest

from conversation_memory import InputError
from conversation_memory.interviews.guide_files import read_guide

QUESTIONS = ["How did you start?", "Tell me about your suppliers, and which of them you trust.", "What next?"]


@pytest.fixture
def guide(tmp_path):
    def read(text, name="guide.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_guide(tmp_path / name)

    return read


@pytest.mark.parametrize("title", ["", "Bakery study\n\n", "# Bakery study\n", "Bakery study\n=====\n"])
@pytest.mark.parametrize(
    "shape", ["{q}\n", "{q}\r\n\r\n", "{n}. {q}\n", "{n})\t{q}\n", "- {q}\n", "  • {q}\n", "Q{n}: {q}\n"]
)
def test_a_plain_list_however_it_is_typed(guide, title, shape):
    text = title + "".join(shape.format(n=n, q=q) for n, q in enumerate(QUESTIONS, 1))
    for saved in (text, text.replace("and which", "\nand which")):
        assert [each.text for each in guide(saved, encoding="utf-16").questions] == QUESTIONS


def test_questions_without_punctuation_stay_apart(guide):
    questions = ["how did you start the bakery", "what do you sell", "biggest worry"]
    assert [each.text for each in guide("\n".join(questions)).questions] == questions


def test_topics_and_probes_in_a_list(guide):
    text = "## Start\n1. Why?\n   - When?\nProbe: With whom?\n\nMoney:\n"
    text += "2. How much?\na) Was it a loan?\n3. And now?"
    assert [(each.topic, each.text, each.probes) for each in guide(text).questions] == [
        ("Start", "Why?", ("When?", "With whom?")),
        ("Money", "How much?", ("Was it a loan?",)),
        ("Money", "And now?", ()),
    ]


def test_the_example_guide(guide):
    text = (Path(__file__).parents[2] / "examples" / "bakery_guide.toml").read_text()
    read = guide(text.replace("\n", "\r\n"), "renamed.txt", "utf-8-sig")
    assert [each.max_probes for each in read.questions] == [1, 1, 1, 0]
    assert read.questions[2].probes == ("What did you do next?", "Who else was affected?")
    assert [each.id for each in read.personas] == ["maren", "tomas"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "1 to 500 questions"),
        ("questions = [", "TOML is not valid"),
        ("a = " + "[" * 5000, "TOML is not valid"),
        ('questions = ["Why?", 3]', "list of strings"),
        ('[[topics]]\nquestions = ["Why?"]\nprobs = []', 'topic 1 has an unknown key "probs"'),
        ('[[topics]]\nname = "Money"', 'no "questions"'),
        ('topics = ["Money"]', r"\[\[topics\]\]"),
        ('questions = ["Why?"]\nmax_probes = true', "whole number"),
        ('questions = ["Why?"]\n[[personas]]\nid = "a"', 'no "description"'),
        ('questions = ["Why?"]\n' + '[[personas]]\nid = "a"\ndescription = "b"\n' * 2, "same id"),
        ("#" * 1_000_001, "too large"),
    ],
    ids=range(11),
)
def test_a_bad_guide_names_the_cause(guide, text, cause):
    with pytest.raises(InputError, match=cause):
        guide(text, "guide.toml")


def test_a_list_names_its_consent_question_and_has_conditions(guide):
    text = "Information: We keep it a year.\n1. Consent: Do you agree?\n2. Any staff?\n3. If so, why?\n"
    read = guide(text + "4. If not, why not?\n5. Any pets?\n6. If so, why?\n7. If no one came, what then?")
    assert (read.consent, read.information) == ("Do you agree?", ("We keep it a year.",))
    staff, _, _, pets, _, _ = keys = [each.key for each in read.questions]
    assert len(set(keys)) == 6
    conditions = [(each.when, each.after) for each in read.questions]
    assert conditions == [(None, ""), (True, staff), (False, staff), (None, ""), (True, pets), (None, "")]


@pytest.mark.parametrize("text", ["Consent: How do you get it?\nWhy?", "Why?\nConsent: Do you ask for it?"])
def test_a_question_about_consent_is_not_the_consent_question(guide, text):
    assert (guide(text).consent, len(guide(text).questions)) == ("", 2)


def test_toml_questions_refer_to_each_other_by_id(guide):
    questions = '{id = "ok", text = "May we?"}, {id = "staff", text = "Any staff?"}, "Why?", '
    read = guide(f'consent = "ok"\nquestions = [{questions}{{text = "Who?", when = "yes", after = "staff"}}]')
    assert (read.consent, [each.text for each in read.questions]) == (
        "May we?",
        ["Any staff?", "Why?", "Who?"],
    )
    assert (read.questions[2].when, read.questions[2].after) == (True, read.questions[0].key)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('questions = [{text = "Who?", when = "yes"}]', "no question before it"),
        ('questions = ["Any?", {text = "Who?", when = "maybe"}]', '"yes" or "no"'),
        ('questions = ["Any?", {text = "Who?", when = "no", after = "x"}]', "an earlier question"),
        ('questions = [{id = "a"}]', 'no "text"'),
        ('questions = [{txt = "Who?"}]', 'unknown key "txt"'),
        ('questions = [{id = "a", text = "A?"}, {id = "a", text = "B?"}]', "two questions"),
        ('consent = "q1"\nquestions = ["Why?"]', 'no question has the id "q1"'),
    ],
)
def test_a_bad_condition_names_the_cause(guide, text, cause):
    with pytest.raises(InputError, match=cause):
        guide(text, "guide.toml")


ASK = "Do you agree to take part?"
TOLD = [
    "Only Ann sees your answers.",
    "We delete them after a year.",
    "Write to ann@example.org at any time.",
]
LINES = "\n".join(TOLD)


@pytest.mark.parametrize(
    "head",
    [
        f"Information: {LINES}\nConsent: {ASK}\n",
        f"Information:\n{LINES}\n\nConsent:\n{ASK}\n\n",
        f"# Bakeries\n\n**Information:** {LINES}\n\n**Consent:**\n\n{ASK}\n\n",
        f"## Information\n\n{LINES}\n\n## Consent\n\n{ASK}\n\n## Questions\n",
        f"Consent: {ASK}\nInformation: {LINES}\n",
        f"Consent:\n- {ASK}\n\nInformation:\n" + "".join(f"- {each}\n" for each in TOLD) + "\nOrdering:\n",
        "Information: " + "\n\n".join(TOLD) + f"\n\nCONSENT : {ASK}\n",
        f"Information: {LINES.replace(' after', chr(10) + 'after')}\nConsent: Do you agree\nto take part?\n",
        f"Information: {LINES}\n\n{ASK}\n",
    ],
)
@pytest.mark.parametrize("shape", ["{q}\n", "{n}. {q}\n"])
def test_information_and_consent_however_they_are_laid_out(guide, head, shape):
    read = guide(head + "".join(shape.format(n=n, q=q) for n, q in enumerate(QUESTIONS, 1)))
    assert (read.consent, [each.text for each in read.questions]) == (ASK, QUESTIONS)
    assert "\n".join(read.information).replace("- ", "").splitlines() == TOLD


def test_information_may_ask_and_answer_and_consent_may_be_a_statement(guide):
    read = guide("Information:\nWho sees my answers?\nOnly Ann.\nConsent: I agree to take part.\nAny staff?")
    assert (read.information, read.consent) == (("Who sees my answers?\nOnly Ann.",), "I agree to take part.")
    assert [each.text for each in read.questions] == ["Any staff?"]


def test_an_unmarked_consent_question_is_taken_as_one_or_refused(guide):
    assert guide(f'questions = ["{ASK}", "Why?"]').consent == ASK
    for text, cause in (
        (f"Your name?\n{ASK}\nWhy?", "question 2 asks for consent"),
        ("Consent:\n", "no question"),
    ):
        with pytest.raises(InputError, match=cause):
            guide(text)


@pytest.mark.parametrize(
    ("tag", "text"),
    [
        ("de", "Information: A.\nEinwilligung: B?\nC?\nNachfrage: D?\nFalls ja, E?"),
        ("fr", "Informations : A.\nConsentement : B?\nC?\nRelance : D?\nSi oui, E?"),
        ("es", "Información: A.\nConsentimiento: B?\nC?\nRepregunta: D?\nEn caso afirmativo, E?"),
        ("pt-BR", "Idioma: pt-BR\nInformações: A.\nConsentimento: B?\nC?\nSondagem: D?\nSe sim, E?"),
        ("ja", "説明：A.\n同意：B?\n1．C？\n追加質問：D?\n2．はいの場合、E？"),
        ("zh", "说明：A.\n同意：B?\n1、C？\n追问：D?\n2、如果是，E？"),
        ("ar", "معلومات: A.\nالموافقة: B?\nC؟\nسؤال متابعة: D?\nإذا نعم، E؟"),
        ("de", "Language: German\nInformation: A.\nConsent: B?\nC?\nProbe: D?\nIf so, E?"),
    ],
)
def test_a_guides_labels_are_read_in_its_language_and_tell_it(guide, tag, text):
    read = guide(text)
    first, second = read.questions
    assert (read.language.tag, read.information, read.consent) == (tag, ("A.",), "B?")
    assert (first.text[0], first.probes, second.when, second.after) == ("C", ("D?",), True, first.key)


def test_a_researcher_overrides_phrases_or_brings_a_language(guide):
    read = guide(
        'language = "it"\nquestions = ["Perché?"]\n[phrases]\nsend_button = "Invia"\nstop = ["basta così"]'
    )
    assert (read.language.says("send_button"), read.language.says("stop_button")) == ("Invia", "Stop")
    assert read.language.hears("stop") == {("basta", "cosi")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('language = "it"', 'no phrases for the language "it"'),
        ('phrases = {sned = "x"}', 'unknown key "sned"'),
        ('phrases = {yes = "ja"}', "list of phrases"),
        ('phrases = {progress = "Frage {n}"}', "{number} {total}"),
    ],
)
def test_bad_phrases_name_the_cause(guide, text, cause):
    with pytest.raises(InputError, match=cause):
        guide(f'questions = ["Why?"]\n{text}')
