"""Growing a formula: SISSO's screening at every node, with all constants tuned together."""
