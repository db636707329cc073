"""A store as one encrypted file, and the way back from it."""
