"""The networks as fairseq models: their flags and --arch names."""
