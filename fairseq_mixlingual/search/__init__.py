"""Choosing tokens: beams, logits processors and constraints. It knows no model."""
