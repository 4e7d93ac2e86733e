"""One module per rule. Each has `build(work)`: read the inputs, call the library, return the outputs."""
