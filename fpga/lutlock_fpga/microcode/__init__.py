"""The microcode compiler, and an interpreter for what it emits."""
