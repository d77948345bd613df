"""Puts every probe to every arm."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, NamedTuple

from ..core.rendering import MEMORY_FRAME, RECALL_FRAME
from ..errors import InputError, ProviderError
from ..llm.overflow import overflow_of
from ..runtime.flow import Model
from .arms import DEFAULT_ARMS, Arm, Prompt, prompter
from .commitments import check_commitments
from .interviews import PlantedInterview, Probe, build_interviews
from .presence import in_prompt
from .talk import Exchange, Messages

_EXTENT = ("questions", "claims", "repeats", "arms", "context_window")


@dataclass(frozen=True)
class Setup:
    budget: int
    seed: int = 0
    questions: int = 60
    claims: int = 36
    repeats: int = 3
    arms: tuple[Arm, ...] = DEFAULT_ARMS
    model: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    condense: bool = False
    context_window: int | None = None
    talks: tuple[tuple[Exchange, ...], ...] = field(default=(), repr=False)  # the user's own transcripts

    def settings(self) -> dict[str, Any]:
        """They hold nothing of a transcript's text."""
        return vars(self) | {"talks": len(self.talks)}

    def interviews(self) -> list[PlantedInterview]:
        return build_interviews(
            self.budget, seed=self.seed, questions=self.questions, claims=self.claims, talks=self.talks
        )

    def identity(self) -> dict[str, Any]:
        """What must be the same for earlier replies to count. A run's extent may change."""
        material = repr(
            (build_interviews(self.budget, seed=self.seed), self.talks, MEMORY_FRAME, RECALL_FRAME)
        )
        return {name: value for name, value in self.settings().items() if name not in _EXTENT} | {
            "version": version("conversation-memory"),
            "interviews": hashlib.sha256(material.encode()).hexdigest()[:16],
        }


class Trial(NamedTuple):
    interview: PlantedInterview
    arm: Arm
    probe: Probe
    repeat: int  # counted from 1

    @property
    def key(self) -> str:
        return f"{self.interview.number}/{self.arm}/{self.probe.kind}/{self.probe.fact.name}/{self.repeat}"


@dataclass(frozen=True)
class Outcome:
    in_prompt: bool
    prompt_tokens: int
    reply: str | None = field(default=None, repr=False)


def trials_of(setup: Setup) -> list[Trial]:
    """One interview's probes follow each other within an arm, so that a server's prefix cache hits."""
    return [
        Trial(interview, arm, probe, repeat)
        for interview in setup.interviews()
        for arm in setup.arms
        for probe in interview.probes
        for repeat in range(1, (setup.repeats if setup.model else 1) + 1)
    ]


def run_trials(
    setup: Setup,
    trials: list[Trial],
    model: Callable[[Messages], str] | None,
    done: Mapping[str, Outcome],
) -> Iterator[tuple[Trial, Outcome | None]]:
    """Each trial that is not done, as it ends. The outcome is None where the full transcript does not fit."""
    condenser: Model | None = model if setup.condense else None
    prompters = {arm: prompter(arm, setup.budget, setup.model, condenser) for arm in setup.arms}
    too_long: set[int] = set()
    for trial in trials:
        if trial.key in done:
            continue
        if trial.arm is Arm.FULL and trial.interview.number in too_long:
            yield trial, None
            continue
        ask = trial.interview.alone if trial.arm is Arm.ALONE else trial.interview.asking
        prompt = prompters[trial.arm](ask(trial.probe))
        outcome = _outcome(setup, trial, prompt, model)
        if outcome is None:
            too_long.add(trial.interview.number)
        yield trial, outcome


def commitments_of(setup: Setup, arm: Arm) -> list[tuple[str, bool]]:
    """These checks ask no model, not even a condenser."""
    prompt = prompter(arm, setup.budget, setup.model, None)
    interviews = [] if arm in (Arm.ALONE, Arm.FOLLOW_UP) else setup.interviews()
    return [check for interview in interviews for check in check_commitments(interview, setup.seed, prompt)]


def _outcome(
    setup: Setup, trial: Trial, prompt: Prompt, model: Callable[[Messages], str] | None
) -> Outcome | None:
    window = setup.context_window
    if trial.arm is Arm.FULL and window and prompt.tokens + (setup.max_tokens or 0) > window:
        return None
    try:
        reply = model(prompt.messages) if model else None
    except ProviderError as error:
        if overflow_of(error) is None:
            raise
        if trial.arm is Arm.FULL:
            return None
        raise InputError(f"A budget of {setup.budget} is more than the model's window. Lower it.") from error
    return Outcome(in_prompt(trial.probe, prompt.messages), prompt.tokens, reply)
