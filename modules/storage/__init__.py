"""What is kept on disk: program folders, their formats and migrations, and the log."""
