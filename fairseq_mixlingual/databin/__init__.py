"""The shards of a data-bin, and their checks. docs/reference/formats.md describes the files."""
