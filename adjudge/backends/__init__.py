"""One protocol for choosing and filling types, over DSPy, pydantic-ai and the claude program."""
