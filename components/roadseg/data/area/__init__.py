"""Fetching the imagery and roads of a place from map services."""
