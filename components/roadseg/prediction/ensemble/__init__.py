"""Combining the members' maps into the ensemble's."""
