"""What is chosen to be remembered, on conversations that are played turn by turn."""
