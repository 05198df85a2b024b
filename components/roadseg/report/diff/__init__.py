"""The page that shows where predicted roads and a map differ."""
