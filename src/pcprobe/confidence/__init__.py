"""Type-2 metrics: how well confidence tells correct predictions from errors. Arrays in, numbers out."""
