"""Trains the heads on a sentence encoder."""
