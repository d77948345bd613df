"""A chat page on which participants take an interview, each through a link of their own."""
