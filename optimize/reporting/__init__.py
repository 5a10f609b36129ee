"""One report of an evaluation, and the forms that it is shown in."""
