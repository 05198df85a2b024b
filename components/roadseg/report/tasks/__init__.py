"""The report of exclusive classes, overlapping labels or boxes: one page, in each task's own terms."""
