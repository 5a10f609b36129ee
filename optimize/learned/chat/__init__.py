"""Trains the stages of instructions."""
