"""Journals: one stored conversation that lasts months, and a calendar view of it."""
