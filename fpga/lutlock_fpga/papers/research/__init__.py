"""Research builds: the core with a paper's field units, and a program that the host loads."""
