"""The server's devices: which may be given a key, and which takes the next job."""
