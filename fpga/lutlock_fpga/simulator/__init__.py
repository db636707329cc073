"""The simulated device: the real RTL under Verilator, behind a pseudo-terminal."""
