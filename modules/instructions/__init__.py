"""Turn chat into a proposal of operations."""
