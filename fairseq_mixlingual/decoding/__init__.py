"""Beam search, and the cached decoder that it drives."""
