"""Tables in files: reading them as people save them, and writing them safely."""

from .read import open_table, read_table
from .table import Table
from .text import MAX_FILE_BYTES
from .write import write_table

__all__ = ["MAX_FILE_BYTES", "Table", "open_table", "read_table", "write_table"]
