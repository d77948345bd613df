"""Amazon Transcribe's JSON, which lists words apart from who said them."""

from typing import Any

from ..errors import InputError


def is_transcription(value: Any) -> bool:
    results = value.get("results") if isinstance(value, dict) else None
    return isinstance(results, dict) and bool({"transcripts", "items", "audio_segments"} & results.keys())


def segments(results: dict[str, Any]) -> list[dict[str, Any]]:
    """Each speaker's run of words, with `speaker`, `text` and `start`."""
    try:
        found = _given(results) or _from_words(results)
    except (AttributeError, LookupError, TypeError):
        raise InputError("it is an Amazon Transcribe result, but a damaged one.") from None
    if not any(each["speaker"] for each in found):
        raise InputError(
            "it is an Amazon Transcribe result without speakers. Transcribe it with ShowSpeakerLabels."
        )
    return found


def _speaker(item: dict[str, Any]) -> Any:
    return item.get("speaker_label") or item.get("channel_label")


def _given(results: dict[str, Any]) -> list[dict[str, Any]]:
    given = results.get("audio_segments") or []
    found = [
        {"speaker": _speaker(each), "text": each["transcript"], "start": each.get("start_time")}
        for each in given
    ]
    return found if any(each["speaker"] for each in found) else []


def _from_words(results: dict[str, Any]) -> list[dict[str, Any]]:
    """Older results name the speaker only in a second list, by each word's starting time."""
    labels = results.get("speaker_labels") or {}
    by_start = {
        word.get("start_time"): _speaker(word) or _speaker(segment)
        for segment in labels.get("segments", [])
        for word in segment.get("items", [])
    } or {
        word.get("start_time"): _speaker(channel)
        for channel in (results.get("channel_labels") or {}).get("channels", [])
        for word in channel["items"]
    }
    runs: list[tuple[Any, Any, list[str]]] = []
    for item in results.get("items") or []:
        word, start = item["alternatives"][0]["content"], item.get("start_time")
        speaker = _speaker(item) or by_start.get(start)
        if runs and item.get("type") == "punctuation":
            runs[-1][2].append(word)
        elif runs and runs[-1][0] == speaker:
            runs[-1][2].append(f" {word}")
        else:
            runs.append((speaker, start, [word]))
    return [{"speaker": speaker, "text": "".join(words), "start": start} for speaker, start, words in runs]
