"""From a user's files to a scored model. Start at train.py; docs/start/training.md is the guide."""
