from datetime import date

import pytest

from conversation_memory import Memory
from conversation_memory.text import terms
from conversation_memory.text.dates import day_of, period_in
from tests.support.conversations import filler, user


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The children were running.", ["child", "run"]),
        ("$1,200.50, or 07", ["1200.50", "7"]),
        ("We won't go", ["go"]),
        ("[00:12:30] Lanterns", ["lantern"]),
        ("仓库租金", ["仓库", "库租", "租金", "仓", "库", "租", "金"]),
        ("猫のタマです", ["タマ", "猫"]),
    ],
)
def test_content_terms(text, expected):
    assert terms.content_terms(text) == expected


def test_forget_leaves_no_word_in_the_process():
    memory, history = Memory(budget=500), [user("My password is swordfish."), *filler(20), user("Well?")]
    memory.prepare(history)
    assert "swordfish." in terms._TOKENS
    memory.forget(history)
    assert not any("swordfish" in token for token in terms._TOKENS)


@pytest.mark.parametrize(
    ("time", "day"),
    [
        ("2024-03-05T09:30:00.123+02:00", "2024-03-05"),
        ("9:05 pm on 2 May, 2022", "2 May, 2022"),
        ("03.11.2021, 01:58:58", "03.11.2021"),
        ("00:12:30", "00:12:30"),
        ("spring", "spring"),
        (None, None),
    ],
)
def test_a_time_is_cut_to_its_day(time, day):
    assert day_of(time) == day


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("on 5 March 2023", (2023, 3, 5), None),
        ("on March 5th, 2023", (2023, 3, 5), None),
        ("on 05.03.2023", (2023, 3, 5), None),
        ("on 3/5/2023", (2023, 3, 5), None),
        ("on 25/3/2023", (2023, 3, 25), None),
        ("2023年3月5日", (2023, 3, 5), None),
        ("on 9 October", (2023, 10, 9), None),
        ("in February", (2024, 2, 1), (2024, 2, 29)),
        ("December 2022", (2022, 12, 1), (2022, 12, 31)),
    ],
)
def test_periods(text, first, last):
    assert period_in(text, date(2024, 6, 1)) == (date(*first), date(*(last or first)))


@pytest.mark.parametrize("text", ["you may go", "99.99.2023", "on 5 ſep", "0000-00-00"])
def test_what_is_no_date(text):
    assert period_in(text, date(2024, 6, 1)) is None
