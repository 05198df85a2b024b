"""Turn aerial imagery into road maps: the code that runs in a pod."""
