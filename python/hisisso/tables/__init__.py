"""Tables: finding their columns, reading them as people save them, and writing them safely."""

from .columns import Columns
from .layout import Reading
from .read import open_table, read_table
from .text import MAX_FILE_BYTES
from .write import write_table

__all__ = ["MAX_FILE_BYTES", "Columns", "Reading", "open_table", "read_table", "write_table"]
