"""Pixels and shapes with a place on the ground: grids, and raster and vector files."""
