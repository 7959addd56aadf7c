"""The files that hold old history, in a folder or an S3 store. They need the extra `archive`."""
