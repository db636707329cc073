"""Times Lutlock on a small store and on a large one. See docs/performance.md."""
