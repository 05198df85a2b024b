"""Maps from a trained model: sliding windows, test-time augmentation and ensembling."""
