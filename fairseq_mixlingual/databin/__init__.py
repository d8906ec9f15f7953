"""The shards of a data-bin, and their checks. docs/formats.md describes the files."""
