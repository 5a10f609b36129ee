"""Fitting the learned stage, and certifying its error."""
