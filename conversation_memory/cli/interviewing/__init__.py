"""The three ways in which `interview` runs a guide: in the terminal, on the web, and with personas."""
