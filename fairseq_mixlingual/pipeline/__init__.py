"""What stands between any model and the user: from reading a text to repairing its summary."""
