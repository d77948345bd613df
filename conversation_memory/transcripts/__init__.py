"""Transcript files, as people and their tools save them."""

from .decoding import read_text
from .reading import read_transcript, read_transcripts
from .transcript import Transcript

__all__ = ["Transcript", "read_text", "read_transcript", "read_transcripts"]
