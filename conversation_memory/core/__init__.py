"""Pure decisions: what stays in the window, and which words stand in for the rest. No I/O."""
