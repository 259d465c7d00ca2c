"""Chemical formulas: reading them, the elements' properties, and statistics over both."""
