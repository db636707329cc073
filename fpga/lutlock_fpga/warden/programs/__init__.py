"""What the warden does, in the language of `warden.program`. `main` is the place to start."""
