"""A study: short sync and async drivers around questions to all its interviews."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..claims.checking import Finding, require_claim
from ..claims.speakers import UnknownSpeakerError
from ..conversations.calls import awhole, whole
from ..conversations.flows import Flows, Question, said
from ..conversations.participants import Participant, participants_of
from ..conversations.repository import Repository
from ..core.report import Reading
from ..errors import InputError
from ..runtime import consulting
from ..runtime.flow import Call, Flow, Model, Together, Wait, arun, run
from ..runtime.models import blocking, require_model
from ..runtime.pointer import Pace, Pointer, cause_of
from ..store.records import checked_id
from ..text.terms import terms_in
from . import exporting
from .members import Members, members_of, spoken
from .searching import Hit, Interview
from .sources import Sources, sources_of
from .summarising import summarise
from .summary import Summary

# For a real person's interview. A model that went on as them would put words in their mouth.
READER_PROMPT = (
    "This is the transcript of a research interview, which has ended. A researcher now asks about it. "
    "Answer only from what was said in the interview. If it was not said, say so."
)

_BEST = 5  # passages of one interview


@dataclass(frozen=True)
class Answer:
    """One interview's answer to a follow-up, or why it has none."""

    id: str
    answer: str | None = field(default=None, repr=False)
    error: Exception | None = field(default=None, repr=False)
    sources: Sources | None = field(default=None, repr=False)
    reading: Reading | None = None  # if the interview did not fit, and so was read in parts


class Study:
    """The stored interviews of one study. Open one with `Memory.study`.

    Each call sees the store as it then is, and leaves out anyone who has asked for deletion.
    """

    def __init__(
        self, repository: Repository, name: str, model: Model | None, *, alone: bool = False
    ) -> None:
        require_model(model)
        self.name, self._repository, self._model, self._alone = checked_id(name), repository, model, alone
        self._engine, self._embed = repository.engine, repository.engine.settings.embed

    def __repr__(self) -> str:
        return f"Study({self.name!r})"

    @property
    def interviews(self) -> list[str]:
        """The ids of those that its questions go to."""
        return self._members().ids

    def status(self) -> list[Participant]:
        """One row for each participant, those who have only a link included."""
        if not (found := participants_of(self._repository, self.name)):
            raise InputError(f"The store has no study {self.name!r}.")
        return found

    def search(
        self, query: str, *, any_word: bool = False, with_interviewer: bool = False, limit: int | None = None
    ) -> list[Hit]:
        """The passages that hold all the query's words, each interview's best first. It calls no model.

        If there is none in the study, each interview's five nearest. With `any_word`, all that match.
        """
        if not isinstance(query, str) or not terms_in(query):
            raise InputError('The query has no word to look for. Words as common as "the" are not indexed.')
        if limit is not None and (type(limit) is not int or limit < 1):
            raise InputError("limit must be a positive whole number.")
        sides = ("user", "assistant") if with_interviewer else ("assistant",)
        found = [run(self._open(id)).search(query, sides, self._embed) for id in self._members().required()]
        if not any_word:
            whole_matches = [[hit for hit in hits if hit.holds(query)] for hits in found]
            found, limit = (whole_matches, limit) if any(whole_matches) else (found, limit or _BEST)
        return [hit for hits in found for hit in hits[:limit]]

    def check(self, claim: str, speaker: str | None = "assistant") -> dict[str, Finding]:
        """Each interview's finding, by its id, as in `Memory.check`. `speaker=None` counts everyone."""
        return run(self._check(claim, speaker, blocking(self._model)))

    async def acheck(self, claim: str, speaker: str | None = "assistant") -> dict[str, Finding]:
        return await arun(self._check(claim, speaker, self._model))

    def ask(
        self,
        question: str,
        *,
        independent: bool = False,
        system: str | None = None,
        on_answer: Callable[[Answer], object] | None = None,
    ) -> list[Answer]:
        """Put a follow-up to each interview, apart from the others. One failure does not stop the rest."""
        return run(self._ask(question, independent, system, whole, on_answer))

    async def aask(
        self,
        question: str,
        *,
        independent: bool = False,
        system: str | None = None,
        on_answer: Callable[[Answer], object] | None = None,
    ) -> list[Answer]:
        return await arun(self._ask(question, independent, system, awhole, on_answer))

    def summary(self, question: str, *, system: str | None = None) -> Summary:
        """One answer across the study: findings, each with its quotations. `system` guides their wording."""
        return run(self._summary(question, system))

    async def asummary(self, question: str, *, system: str | None = None) -> Summary:
        return await arun(self._summary(question, system))

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        format: exporting.Format | None = None,
        follow_ups: bool = False,
        pseudonyms: str | os.PathLike[str] | None = None,
    ) -> list[str]:
        """Write what was said, in the format of the path's suffix. Returns any remarks on the pseudonyms."""
        chosen, table = exporting.format_of(Path(path), format), Path(pseudonyms) if pseudonyms else None
        ids = self._members().required()
        return exporting.export(
            self._repository, ids, Path(path), chosen, follow_ups=follow_ups, pseudonyms=table
        ).remarks

    def _members(self) -> Members:
        if self._alone or not self._repository.infos({"study": self.name}):
            return members_of(self._repository, [self.name])
        return members_of(self._repository, study=self.name)

    def _flows(self, id: str) -> Flows:
        return Flows(self._repository, id, self._model, None)

    def _open(self, id: str) -> Flow[Interview]:
        log = yield from consulting.log_of(self._engine, (yield Wait(self._flows(id).interview)))
        return Interview(id, log, (yield Wait(partial(spoken, self._repository, id, follow_ups=True))))

    def _summary(self, question: str, system: str | None) -> Flow[Summary]:
        if not isinstance(system, str | None):
            raise InputError("system must be a string.")
        members: Members = yield Wait(self._members)
        if (pointer := (yield from consulting.pointer_for(self._engine, self._model))) is None:
            raise InputError("A summary needs a model. Open the study with model=.")
        interviews = list(map(self._open, members.required()))
        summary = yield from summarise(pointer, interviews, said(question), system, self._embed)
        return replace(summary, held_back=members.held_back)

    def _check(self, claim: str, speaker: str | None, model: Model | None) -> Flow[dict[str, Finding]]:
        require_claim(claim)
        ids: list[str] = (yield Wait(self._members)).required()
        pointer, at_once = (yield from consulting.pointer_for(self._engine, model)), 1
        if pointer:
            at_once, pointer.pace = pointer.pace.shared_by(len(ids))
        results = yield Together([self._check_one(id, claim, speaker, pointer) for id in ids], at_once)
        if all(error for _, error in results):
            if len(ids) > 1 and not any(finding for finding, _ in results):
                raise InputError(f"Nobody called {speaker!r} speaks in this study.")
            raise next((error for finding, error in results if finding), results[0][1])
        return {id: finding for id, (finding, _) in zip(ids, results, strict=True) if finding}

    def _check_one(
        self, id: str, claim: str, speaker: str | None, pointer: Pointer | None
    ) -> Flow[tuple[Finding | None, Exception | None]]:
        request = yield Wait(self._flows(id).interview)
        try:
            return (yield from consulting.check(self._engine, request, claim, speaker, pointer)), None
        except UnknownSpeakerError as error:
            return None, error
        except InputError:
            raise
        except Exception as error:
            turns = len((yield from consulting.log_of(self._engine, request)).turn_starts)
            reading = Reading(unread=tuple(range(1, turns + 1)), failure=cause_of(error))
            return Finding("unsure", reading=reading), error

    def _ask(
        self,
        text: str,
        independent: bool,
        system: str | None,
        call: Callable[..., Any],
        on_answer: Callable[[Answer], object] | None,
    ) -> Flow[list[Answer]]:
        question = Question(said(text), follow_up=True, independent=independent, system=system)
        if self._model is None:
            raise InputError("A follow-up needs a model. Open the study with model=.")
        ids: list[str] = (yield Wait(self._members)).required()
        settings = self._engine.settings
        at_once, pace = Pace(settings.concurrency, settings.on_progress).shared_by(len(ids))

        def answered(id: str) -> Flow[Answer]:
            try:
                answer = yield from self._ask_one(id, replace(question, pace=pace), call)
            except Exception as error:
                answer = Answer(id, error=error)
            if on_answer:
                yield Call(partial(on_answer, answer))
            return answer

        answers: list[Answer] = yield Together(list(map(answered, ids)), at_once)
        return answers

    def _ask_one(self, id: str, question: Question, call: Callable[..., Any]) -> Flow[Answer]:
        flows, interview = self._flows(id), (yield from self._open(id))
        own = flows.system_prompt((yield Wait(flows.snapshot)).head)
        text = yield from flows.answer(
            replace(question, system=question.system or own or READER_PROMPT), call
        )
        report, theirs = flows.last_report, set(interview.entries("assistant"))
        assert report  # a call without a key is always made
        chosen = [one for one in flows.last_chosen if one.entry in theirs][:_BEST]
        chosen = chosen or (
            yield Wait(partial(interview.passages_on, said(question.text), _BEST, self._embed))
        )
        sources = sources_of(list(map(interview.hit, chosen)), interview.said, report)
        return Answer(id, text, None, sources, report.reading)
