"""Marks say what sort of word a text holds. They come free with its terms, and spare slower tests.

No term starts with "#", so terms and marks can share a set.
"""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FIGURE, YEAR, DATE, MONEY, WHEN = "#figure", "#year", "#date", "#money", "#when"
SELF, STANCE, LIKING, NEGATION, ORIGIN = "#self", "#stance", "#liking", "#negation", "#origin"
FUTURE, REASON, CONDITION = "#future", "#reason", "#condition"
CHANGE, REPLACES, AMENDS, SAYING = "#change", "#replaces", "#amends", "#saying"
CAPITAL, END = "#capital", "#end"  # these open and close the marks of a token, by its case and its full stop

NUMBER_WORDS = word_set("""two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred
    thousand million billion dozen twice""")
FOREIGN_AMENDS = (
    "trompé trompée meinte geirrt korrektur equivoqué corrección sbagliato enganei ошибся ошиблась"
)

_WORDS = {
    FIGURE: " ".join(NUMBER_WORDS),
    DATE: """january february march april june july august september october november december monday tuesday
        wednesday thursday friday saturday sunday""",
    MONEY: "dollar dollars euro euros pounds bucks cents usd eur gbp yen rupees francs quid",
    WHEN: "yesterday today tomorrow tonight ago last next recently weekend week month since",
    SELF: "i we my our me us",
    STANCE: """prefer love hate dislike distrust trust believe refuse rather enjoy oppose convinced worry
        worried avoid regret favourite favorite never allergic""",
    LIKING: "like against",
    NEGATION: "never not longer don t",
    ORIGIN: "from",
    FUTURE: "will ll",
    REASON: "because since reason why",
    CONDITION: "if unless provided providing assuming",
    CHANGE: """sorry actually now nowadays raised dropped update updated rose went gone
        increased decreased grown grew shrunk turns lowered reduced bumped doubled halved""",
    REPLACES: """changed switched moved replaced migrated relocated instead cancelled canceled stopped
        postponed rescheduled""",
    AMENDS: f"""correction correct misspoke misremembered mistake mistaken wrong earlier meant longer anymore
        scratch {FOREIGN_AMENDS}""",
    SAYING: "said told gave mentioned figure number amount really fact days not",
}

ALL = frozenset({*_WORDS, YEAR, CAPITAL, END})
VALUES = frozenset({MONEY, FIGURE, YEAR, DATE})
CHANGES = frozenset({CHANGE, REPLACES, AMENDS})
UNSPACED_AMENDS = "说错|記錯|记错|更正|改成|改为|訂正|間違|変更"
OF_WORD: dict[str, list[str]] = {}
for _mark, _words in _WORDS.items():
    for _word in _words.split():
        OF_WORD.setdefault(_word, []).append(_mark)
