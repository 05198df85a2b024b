"""From the user's files or a map service to checked, split and augmented samples."""
