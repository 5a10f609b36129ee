"""What every decision shares: its hooks, the path, the model stage and the result."""
