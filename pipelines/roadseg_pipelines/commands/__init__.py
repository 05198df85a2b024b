"""The commands. Each only reads its options and calls a stage, the local runner or the client."""
