"""Builds the Cortex-M4 image, runs it under QEMU and reports what it measured."""
