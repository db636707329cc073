"""The chained, signed log that every result waits for."""
