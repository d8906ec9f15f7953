"""Where in its source each sentence of a summary comes from, and whether it is supported."""
