"""Turn logged traffic into labelled rows, by a person or by a teacher model."""
