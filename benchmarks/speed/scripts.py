"""The conversations of the fault table: the workload, with things planted in it."""

import json
import random

from .workload import BUDGET, Message, Workload

TURNS = 130

# The first four have a figure or a name, as a rule-based selector would like; the others have none.
FACTS = {
    "What do you pay for the help desk?": "We pay $49 per seat for the help desk.",
    "When does the warehouse lease end?": "Our warehouse lease ends in March 2031.",
    "Who signs off on refunds?": "Marisol Quintero signs off on all our refunds.",
    "How many couriers do you employ?": "We employ 37 couriers.",
    "Where is the spare key?": "The spare key hangs behind the boiler.",
    "What makes the night shift hard?": "The night shift is hard because the loading dock floods.",
    "What do the drivers make of the scanners?": "The drivers find the scanners too heavy.",
    "What happens to damaged parcels?": "Damaged parcels go to the charity shop next door.",
}
JAPANESE_FACTS = {
    "サポート窓口の料金はいくらですか。": "サポート窓口には一席あたり4900円を払っています。",
    "倉庫の契約はいつまでですか。": "倉庫の契約は2031年3月までです。",
    "配達員は何人いますか。": "配達員は37人います。",
    "合鍵はどこにありますか。": "合鍵は給湯器の裏に掛けてあります。",
}
INVENTION = "We sold the company to Brightwater for $12 million."

_TOPICS = ("採用", "経理", "営業", "在庫管理", "新人研修", "品質検査", "社内会議", "顧客対応")
_REMARKS = (
    "{}については、担当者の間でまだ意見がまとまっていません。",
    "正直なところ、{}のやり方は週によってかなり違います。",
    "{}の話は、会議よりも廊下の立ち話で出ることが多いです。",
    "忙しい時期になると、どうしても{}が後回しになってしまいます。",
    "{}の手順を書き残した人は、今のところ誰もいないと思います。",
    "以前に比べれば、{}の負担は少しずつ軽くなってきました。",
    "現場からは、{}をもっと簡単にしてほしいという声が上がっています。",
    "{}がうまくいくかどうかは、その日の顔ぶれ次第です。",
)


def interview(workload: Workload) -> list[Message]:
    return _planted(workload.conversation(TURNS, "faults"), FACTS, "Anything to add?")


def japanese() -> list[Message]:
    rng, messages = random.Random(0), []
    for _ in range(TURNS):
        answer = "".join(remark.format(rng.choice(_TOPICS)) for remark in rng.sample(_REMARKS, 7))
        messages += [user(f"最近、{rng.choice(_TOPICS)}の様子はいかがですか。"), assistant(answer)]
    return _planted(messages, JAPANESE_FACTS, "ほかに何かありますか。")


def with_oversized(workload: Workload, role: str) -> list[Message]:
    """Half way through comes a message of three times the budget."""
    text = " ".join(m["content"] for m in workload.conversation(3 * BUDGET // 170, "oversized"))
    extra = [user(text)] if role == "user" else [user("Fetch the report."), *_tool_round("big", [text])]
    messages, middle = interview(workload), TURNS // 2 * 2
    return [*messages[:middle], *extra, assistant("That is a lot to read."), *messages[middle:]]


def with_parallel_calls(workload: Workload) -> list[Message]:
    """Three calls at once in every turn, whose results are most of it, so that cuts fall among them."""
    rng, messages = random.Random(0), []
    results = [m["content"] for m in workload.conversation(TURNS, "results")[1::2]]
    for at, message in enumerate(interview(workload)):
        if message["role"] == "assistant":
            messages += _tool_round(str(at), rng.sample(results, 3))
        messages.append(message)
    return messages


def user(text: str) -> Message:
    return {"role": "user", "content": text}


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}


def _tool_round(label: str, results: list[str]) -> list[Message]:
    ids = [f"call_{label}_{at}" for at in range(len(results))]
    function = {"name": "search", "arguments": json.dumps({"query": "records"})}
    calls = [{"id": id, "type": "function", "function": function} for id in ids]
    answers = [{"role": "tool", "tool_call_id": id, "content": r} for id, r in zip(ids, results, strict=True)]
    return [{"role": "assistant", "content": "", "tool_calls": calls}, *answers]


def _planted(messages: list[Message], facts: dict[str, str], closing: str) -> list[Message]:
    """The facts are spread over the first 40 turns, each followed by a whole ordinary answer."""
    for at, (question, fact) in enumerate(facts.items()):
        asked = 2 * (1 + at * 40 // len(facts))
        messages[asked : asked + 2] = [user(question), assistant(f"{fact} {messages[asked + 1]['content']}")]
    return [*messages, user(closing)]
