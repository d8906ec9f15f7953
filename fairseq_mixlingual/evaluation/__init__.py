"""Scores, the baselines to set beside them, and reports."""
