"""Real parts for tests to use: servers, small checkpoints and the command."""
