"""What can be done with a key, and the one pipeline that all of it passes through."""
