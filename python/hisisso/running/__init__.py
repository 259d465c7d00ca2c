"""How a fit is carried out: its context, resources, progress, checkpoints and pool."""
