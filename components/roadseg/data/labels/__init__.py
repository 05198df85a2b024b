"""Readers of label files, and the schema that they are read by."""
