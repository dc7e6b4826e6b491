"""The time of every command, API route and Python entry point."""
