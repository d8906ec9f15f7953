"""Everything that imports fairseq."""
