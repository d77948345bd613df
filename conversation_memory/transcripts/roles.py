"""From speakers to chat roles: who was the interviewer?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import Any

from ..errors import InputError
from . import marks, names
from .transcript import UNKNOWN_SPEAKER, Draft, Transcript, Utterance

_LISTED = 12
_TAIL = 120  # a question this near the end of a turn is one that the next speaker answers


def finish(draft: Draft, interviewers: Sequence[str]) -> Transcript:
    remarks = list(draft.remarks)
    if all(utterance.role for utterance in draft.utterances):
        utterances = draft.utterances
        chosen = _requested(utterances, interviewers)
        reason = "as requested" if chosen else ""
        if not chosen:
            chosen = _users(utterances)
            remarks.append("Kept the file's own roles.")
    else:
        utterances = _merged(draft, remarks)
        chosen, reason = _requested(utterances, interviewers), "as requested"
        if not chosen:
            chosen, reason = _guess(utterances, draft.named_interviewers)
        remarks.append(f"Speakers: {_listing(utterances)}.")
    if reason:
        utterances = [_cast(utterance, chosen) for utterance in utterances]
        remarks.append(f"Took {_shortlist(list(chosen))} for the interviewer ({reason}).")
    in_order = sorted(utterances, key=lambda utterance: utterance.follow_up)
    return Transcript(
        messages=[_message(utterance) for utterance in utterances if not utterance.follow_up],
        title=draft.title,
        interviewers=tuple(chosen),
        remarks=tuple(remarks),
        recording_times=tuple(utterance.clock for utterance in utterances if not utterance.follow_up),
        simulated=draft.simulated,
        follow_ups=[_message(utterance) for utterance in utterances if utterance.follow_up],
        cut_off=tuple(at for at, utterance in enumerate(in_order) if utterance.cut_off),
    )


def _label(utterance: Utterance) -> str:
    return utterance.speaker or utterance.role or UNKNOWN_SPEAKER


def _users(utterances: list[Utterance]) -> dict[str, None]:
    labels = dict.fromkeys(_label(each) for each in utterances if not each.follow_up)
    by_label = {label: None for label in labels if names.asks(label) and label != "user"}
    return by_label or dict.fromkeys(_label(each) for each in utterances if each.role == "user")


def _merged(draft: Draft, remarks: list[str]) -> list[Utterance]:
    """One message for each run of a speaker, under the commonest spelling of their name."""
    spoken = [each for each in draft.utterances if each.text.strip() or each.tool_fields]
    written = Counter(map(_label, spoken))
    speaker_of, best = names.speakers_of(written.elements()), dict[str, str]()
    for spelling, _ in written.most_common():
        best.setdefault(names.key(spelling), names.tidy(spelling))
    spelt = {spelling: best[speaker_of[spelling]] for spelling in written}
    if asides := [f'"{each}" for {spelt[each]}' for each in written if speaker_of[each] != names.key(each)]:
        remarks.append(f"Took {_shortlist(asides)}.")
    merged = []
    voices = accumulate(each.new_voice for each in spoken)
    for (speaker, _), group in groupby(spoken, lambda each: (spelt[_label(each)], next(voices))):
        run = list(group)
        clock = next((each.clock for each in run if each.clock), None)
        text = draft.joiner.join(each.text.strip() for each in run)
        merged.append(replace(run[0], speaker=speaker, text=text, clock=clock))
    return merged


def _requested(utterances: list[Utterance], wanted: Sequence[str]) -> dict[str, None]:
    if not wanted:
        return {}
    labels = {_label(each): each.role for each in utterances if each.role not in ("system", "tool")}
    chosen: list[str] = []
    for name in map(names.key, wanted):
        found = [label for label in labels if names.key(label) == name]
        found = found or [label for label, role in labels.items() if role == name]
        partial = [label for label in labels if f" {name} " in f" {names.key(label)} "]
        if not found and len(partial) != 1:
            problem = "matches several speakers" if partial else "is not among the speakers"
            raise InputError(f'the interviewer "{name}" {problem}: {_shortlist(partial or list(labels))}.')
        chosen += found or partial
    return dict.fromkeys(chosen)


def _guess(utterances: list[Utterance], in_header: list[str]) -> tuple[dict[str, None], str]:
    speakers = [each for each in dict.fromkeys(map(_label, utterances)) if each != UNKNOWN_SPEAKER]
    if labelled := [each for each in speakers if names.asks(each)]:
        return dict.fromkeys(labelled), "by the label"
    aliases = {alias for name in in_header for alias in _aliases(name)}
    if len(named := [each for each in speakers if names.key(each) in aliases]) in range(1, len(speakers)):
        return dict.fromkeys(named), "named in the header"
    candidates = [each for each in speakers if not names.answers(each)] or speakers or [UNKNOWN_SPEAKER]
    if len(candidates) == 1:
        return {candidates[0]: None}, "the only candidate"
    # A short question that draws a long answer counts most, so a guest's "you know?" counts little.
    drawn = dict.fromkeys(candidates, 0.0)
    for said, reply in pairwise(utterances):
        if _label(said) in drawn and any(mark in said.text[-_TAIL:] for mark in "?？؟"):
            drawn[_label(said)] += len(reply.text) / (len(said.text) + len(reply.text) + 1)
    best = max(candidates, key=drawn.__getitem__)
    return {best: None}, "asks the most questions" if drawn[best] else "speaks first"


def _aliases(name: str) -> list[str]:
    words = [word.strip("()[],.") for word in names.key(name).split()]
    return [names.key(name), *words, "".join(word[:1] for word in words)]


def _cast(utterance: Utterance, interviewers: dict[str, None]) -> Utterance:
    if utterance.role and (
        utterance.follow_up or utterance.tool_fields or utterance.role in ("system", "tool")
    ):
        return utterance
    return replace(utterance, role="user" if _label(utterance) in interviewers else "assistant")


def _message(utterance: Utterance) -> dict[str, Any]:
    fields = {
        "role": utterance.role,
        "name": utterance.speaker,
        "content": marks.without_citations(utterance.text),
        "time": utterance.time,
        **(utterance.tool_fields or {}),
    }
    return {name: value for name, value in fields.items() if value is not None}


def _listing(utterances: list[Utterance]) -> str:
    return _shortlist([f"{name} ({turns:,})" for name, turns in Counter(map(_label, utterances)).items()])


def _shortlist(items: list[str]) -> str:
    more = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
    return ", ".join(item[:80] for item in items[:_LISTED]) + more


def fill_gaps(utterances: list[Utterance], *, always_named: bool = False) -> list[str]:
    """Settle who said what has no name, and return a remark on it.

    A file that names a speaker again while they go on talking names everyone it can, so there a gap is an
    unknown voice. Elsewhere names mark changes of speaker, and a gap continues the one before.
    """
    gaps = [each for each in utterances if not each.speaker and not each.role]
    repeats = sum(1 for one, other in pairwise(utterances) if one.speaker and one.speaker == other.speaker)
    unknown = always_named or repeats * 4 > len(gaps)
    previous = Utterance(UNKNOWN_SPEAKER, "")
    for each in utterances:
        if not each.speaker and not each.role:
            each.speaker, each.role = (
                (UNKNOWN_SPEAKER, None) if unknown else (previous.speaker, previous.role)
            )
        previous = each
    if (nameless := sum(each.speaker == UNKNOWN_SPEAKER for each in utterances)) == len(utterances):
        return [f'The speakers cannot be told apart, so all that is said stands under "{UNKNOWN_SPEAKER}".']
    if nameless:
        return [f'Entries without a name ({nameless:,}) stand under "{UNKNOWN_SPEAKER}".']
    return [f"Entries without a name ({len(gaps):,}) continue the speaker before them."] if gaps else []
