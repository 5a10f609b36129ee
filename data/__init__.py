"""Labelled example sets, a folder each, and the programs compiled from them."""
