"""A formula as text, LaTeX, sympy objects and Python source."""
