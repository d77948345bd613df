"""Questions to a whole study: who said what, what holds across it, and its export."""
