"""The CSVs of labels and submissions: patches, run lengths, boxes and tables of classes."""
