"""The HTTP server: a parent process that holds custody, and workers that answer requests."""
