"""Check that a study's reports follow from its runs, and move studies about as bundles."""
