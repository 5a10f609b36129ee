"""Finds what a task's prose and code mention, and the learned stage that scores those mentions."""
