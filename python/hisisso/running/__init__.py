"""What long runs share: progress, stopping and checkpoints."""
