"""From the hub, or from a folder of transformers, to a checkpoint."""
