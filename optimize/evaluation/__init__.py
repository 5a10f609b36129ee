"""Scoring a decision on labelled rows, and the report."""
