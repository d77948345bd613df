"""`convert`: any transcript file as chat messages."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..transcripts import Encoding, Interviewer, Which, tell, tell_remarks


def register(app: typer.Typer) -> None:
    app.command()(convert)


def convert(
    file: Annotated[Path, typer.Argument(help="Chat JSON, CSV, TSV, WebVTT, SRT, docx, text or Markdown.")],
    interviewer: Interviewer = None,
    conversation: Which = None,
    encoding: Encoding = None,
) -> None:
    """Print a transcript file as a JSON list of messages with role, name and content."""
    from ...transcripts import read_transcripts

    transcripts = read_transcripts(
        file, interviewer=interviewer, conversation=conversation, encoding=encoding
    )
    several = len(transcripts) > 1
    messages: list[dict[str, Any]] = []
    for number, transcript in enumerate(transcripts, 1):
        for message in transcript.messages:
            fields = {name: value for name, value in message.items() if name != "time"}
            messages.append(
                {"role": None, "name": None, **fields} | ({"conversation": number} if several else {})
            )
    tell_remarks(transcripts)
    if several:
        tell(f'It holds {len(transcripts):,} conversations, numbered in "conversation". See --conversation.')
    # ASCII survives any console's encoding, and holds no escape codes.
    print(json.dumps(messages, indent=2))
