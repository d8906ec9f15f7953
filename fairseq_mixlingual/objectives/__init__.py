"""The training objectives: text in, an input and a target out."""
