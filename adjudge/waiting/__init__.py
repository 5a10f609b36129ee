"""The bounded wait: plain code, with a model at most judging one observation."""
