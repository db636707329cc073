"""Builds the device: microcode compiler and programs, simulator, synthesis flow."""
