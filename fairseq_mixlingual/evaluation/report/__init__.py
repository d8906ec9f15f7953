"""Tables, plots and a page of examples from a folder of experiments."""
