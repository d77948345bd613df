"""Research interviews: stored conversations, follow-ups, the interviewer and transcript files."""
