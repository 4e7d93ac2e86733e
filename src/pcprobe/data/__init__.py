"""Image sources and batches."""
