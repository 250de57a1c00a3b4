"""Programs that the Makefile runs: the sanity tests, and the generators of the reference."""
