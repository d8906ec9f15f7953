"""Users' files as text: lines, records with named fields, sentences and scripts."""
