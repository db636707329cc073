"""Figures for Prometheus. They are kept in the parent, and so cover all its workers."""
