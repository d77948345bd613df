"""One module per command or group. Slow imports belong inside the command, so that --help stays quick."""
