"""Users' files in, and whole files out."""
