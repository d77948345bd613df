"""A fictional interview, written for this project, and late questions about its first minutes."""

from dataclasses import dataclass
from importlib.resources import files

SYSTEM = "You run operations at a bakery and are being interviewed. Answer in one short sentence."


@dataclass(frozen=True)
class LateQuestion:
    text: str
    needs: str  # words that must be in the prompt for the answer to be more than a guess


LATE_QUESTIONS = (
    LateQuestion("Remind me, what is the price per seat?", "$49"),
    LateQuestion("In which year did you start with your ordering system?", "2021"),
    LateQuestion("You said you have six vans, right?", "Sorry, no, 7 vans"),
    LateQuestion("What did the routing software do in the trial?", "footbridge"),
)


def interview() -> list[dict[str, str]]:
    roles = {"Q": "user", "A": "assistant"}
    lines = (files(__name__) / "interview.txt").read_text("utf-8").splitlines()
    spoken = [{"role": roles[line[0]], "content": line[3:]} for line in lines]
    return [{"role": "system", "content": SYSTEM}, *spoken]
