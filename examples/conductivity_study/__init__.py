"""The parts of examples/conductivity.py."""
