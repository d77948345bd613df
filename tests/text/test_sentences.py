import pytest

from conversation_memory.text.sentences import is_question, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["We rent.", " Do you?", " Good!"],
        ["Dr. Ruiz met J. K. Osei in the U.S. on Jan. 5, e.g. at 9 a.m. sharp.", " It went well."],
        ["We sell in the U.S.", " We make it in Peru."],
        ["We went with plan B.", " Ana disagreed."],
        ["We sell nuts, bolts, etc.", " Prices vary."],
        ["It is $3.50 at shop.example.org, see No. 5.", " Ask there."],
        ["we pay 40.", " is that a lot?", " no idea"],
        ["It was... fine, I suppose...", " Then it broke."],
        ['"Is it ours?" he asked.', ' "No."', " We left."],
        ["Steps:", "\n1. Mix it.", "\n2. Bake it."],
        ["### 1. Set up", "\nRun it."],
        ["Run this:", "\n```\na = b. C\nD = 1\n```", "\nThen wait."],
        ["We have decided to keep the warehouse and the two vans that came from\nRotterdam until May."],
        ["We do not use\nSlack for support."],
        ["we will renew\nif the price drops"],
        ["we moved in june", "\ni like the flat", "\nlol"],
        ["Name: Ana", "\r\nRent: 900", "\r\n\r\nThanks"],
        ["我们在上海。", "有二十人！", "你呢？"],
        ["「高い。」と言った。", "買わなかった。"],
        ["हम दिल्ली में हैं।", " हम बारह लोग हैं।"],
        ["Wir zahlen ca. 30 Euro, z. B. für Strom.", " Das reicht."],
        ["Wir ziehen am 3. Oktober um.", " Das reicht."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in split_sentences(text)] == [each.strip() for each in sentences]


def test_blank_text_has_no_sentences():
    assert split_sentences(" \n\t") == []


def test_a_question_is_known_by_its_mark():
    assert all(map(is_question, ["Why?", 'He asked "why?"', "Really?!", "**Why?**", "你呢？", "لماذا؟"]))
    assert not any(map(is_question, ["Why not.", "What? No", ""]))
