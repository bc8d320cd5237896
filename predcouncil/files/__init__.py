"""Reading the files that users save, and writing ours."""
