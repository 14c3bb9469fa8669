"""The `.vov` format, as specified in docs/format.md. Nothing here imports torch."""
