"""What the plugin adds to fairseq's commands. A function of fairseq has at most one wrapper."""
