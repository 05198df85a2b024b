"""A run's scores and pictures. Each task has a folder here, and they share the modules beside it."""
