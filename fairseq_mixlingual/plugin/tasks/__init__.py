"""fairseq's tasks: flags and wiring, with no algorithms."""
