"""Pages that compare systems, plot their training and show their outputs."""
