"""Units: how they are written, in text and in headers, and how they convert."""

from .headers import header_of, split_header, split_headers
from .unit import Unit, as_fraction

__all__ = ["Unit", "as_fraction", "header_of", "split_header", "split_headers"]
