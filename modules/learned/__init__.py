"""The learned stage at run time: light heads over a sentence encoder. Needs the `learned` extra."""
