"""Users' tables: `read_table` finds the cells, and the other functions interpret a column by its name."""

from pcprobe.tables.columns import booleans, categories, find_column, labels, numbers
from pcprobe.tables.files import read_table

__all__ = ["booleans", "categories", "find_column", "labels", "numbers", "read_table"]
