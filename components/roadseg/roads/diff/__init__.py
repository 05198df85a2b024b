"""Compare predicted roads with a map: the roads that it lacks, and those of it that are not seen."""
