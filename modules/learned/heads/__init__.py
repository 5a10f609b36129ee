"""The default stage: small models, called heads, on a sentence encoder. Needs the `learned` extra."""
