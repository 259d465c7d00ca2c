"""What all estimators share: the protocol, the Problem, the folds and the scores."""
