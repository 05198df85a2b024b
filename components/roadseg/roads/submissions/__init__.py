"""The course's patch CSV and Kaggle's run-length CSV."""
