"""The papers' backbone, and the `fast` solver, which is written for it alone."""
