"""Replays real agent runs, and counts what each next call needed and the prompt lacked."""
