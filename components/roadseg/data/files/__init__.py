"""Finding the images and labels among the user's files."""
