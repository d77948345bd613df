"""Wire formats: how each provider writes messages, read for the core and written back."""
