"""Lutlock, a hardware security module with a REST API."""
