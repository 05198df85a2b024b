"""Fitting one member: batches, the loop and its schedule, validation and the baselines."""
