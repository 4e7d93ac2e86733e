"""The predecessor paper's six conditions."""
