"""Overlapping labels: the clean-up of their maps and its tuning, mean Dice, and their CSV."""
