"""What is particular to roads: their scores, clean-up, graph and submission files."""
