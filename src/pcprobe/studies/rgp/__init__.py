"""The study of the claims made for the recursive Gaussian process."""
