"""The course's patch CSV, and submissions as predictions and as votes."""
