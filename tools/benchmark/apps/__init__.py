"""Bayesian optimisation and planning, side by side with a Gaussian process and with random search."""
