"""Networks: their layers, starting weights, saved forms and runtimes. They know no task."""
