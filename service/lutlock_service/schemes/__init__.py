"""Published constructions over the curves: digests, signatures, KDFs and hybrid encryption."""
