"""The readiness poll: lookups in code, and narrow questions for what the rules cannot tell."""
