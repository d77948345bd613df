"""One self-contained page that shows what the model saw at every turn of a conversation."""
