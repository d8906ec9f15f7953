"""From raw text to a data-bin. Start at pipeline.py; docs/guides/data.md is the guide."""
