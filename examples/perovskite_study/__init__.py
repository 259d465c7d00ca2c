"""The parts of examples/perovskites.py."""
