"""Named conversations, which keep their own history in a store, and their follow-ups."""
