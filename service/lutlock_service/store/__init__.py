"""The database. Nothing read from it is believed until it has been authenticated."""
