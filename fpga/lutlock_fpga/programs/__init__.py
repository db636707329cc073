"""The programs in the ROM."""
