"""The outside model: token counting, the HTTP client, retries and overflow errors."""
