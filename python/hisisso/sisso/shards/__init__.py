"""Running the heavy steps of a search in pieces: here, or on the workers of an executor."""
