"""Exclusive classes: scores, masks and polygons."""
