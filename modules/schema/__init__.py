"""What a value must look like: the caller's types, forms to fill, and validation."""
