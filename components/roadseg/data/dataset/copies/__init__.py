"""Finding pictures that show the same pixels: augmented copies, resized ones and overlapping crops."""
