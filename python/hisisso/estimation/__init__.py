"""What all estimators share: from the arguments of `fit` to a Problem, and scikit-learn's side."""
