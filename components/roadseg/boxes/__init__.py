"""Boxes: votes, scores and their CSV. A box is left, top, right and bottom, as shares of its image."""
