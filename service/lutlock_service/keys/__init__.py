"""Keys: how they are stored, named and read from what people send."""
