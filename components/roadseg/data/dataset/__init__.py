"""Building a dataset: pairing, tiling, and grouping what a split must keep together."""
