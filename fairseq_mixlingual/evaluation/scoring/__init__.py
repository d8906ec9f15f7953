"""ROUGE for every language, and the statistics that a results table needs."""
