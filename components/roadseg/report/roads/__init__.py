"""The report of a road run: patch and pixel scores, the road graph, and the worst cases."""
