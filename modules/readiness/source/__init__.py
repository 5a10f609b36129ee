"""Source code, read with its own grammar: a tree's contracts and claims, and the names in a fragment."""
