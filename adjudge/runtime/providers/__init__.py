"""What differs between model providers, and what guards against their failures."""
