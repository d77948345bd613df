"""The HTTP proxy behind `conversation-memory serve`. The command is public; these modules are not."""
