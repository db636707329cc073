"""Proofs, by interval arithmetic, that no register of a datapath can overflow."""
