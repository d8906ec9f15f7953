"""Running a network a token at a time: decoders, caches and kernels."""
