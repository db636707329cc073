"""Talks to a Lutlock device. Usable without the service."""
