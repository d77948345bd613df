"""Interview guides, the interviewer, and studies of many interviews."""
