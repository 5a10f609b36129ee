"""Only for programs of format 1, whose stage also had a tuned encoder. It is not developed further."""
