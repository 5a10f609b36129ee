"""How each decision is answered: the shared path, and its rules, checks and fallback."""
