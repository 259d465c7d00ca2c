"""The size, time and memory of a search, estimated before it starts."""
