"""Is the wait over?"""
