"""Compiling, metrics and evaluation. Loading a program imports nothing from here."""
