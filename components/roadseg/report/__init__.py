"""A run's scores and pictures. Roads have a folder here, the other tasks share one, and both use the rest."""
