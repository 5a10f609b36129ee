"""What each decision asks: Signatures and their types, with no logic."""
