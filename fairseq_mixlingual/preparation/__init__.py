"""From raw text to a data-bin folder. Start at pipeline.py; docs/guides/data.md is the user's view."""
