"""Where the arithmetic runs: a device, or software."""
