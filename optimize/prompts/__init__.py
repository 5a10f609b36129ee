"""Optimizing a decision's prompt with DSPy's optimizers, within a budget of model calls."""
