"""Work a field's value out from the words that state it. Libraries give readings, and the rows choose."""
