"""Measures how often the evidence for a question reaches the prompt."""
