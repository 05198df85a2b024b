"""One function for each step, under the name that the step has as a command, in the UI and in Argo."""
