"""Measurements that users can run on their own model, budget and text."""
