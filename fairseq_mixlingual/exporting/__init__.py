"""From a checkpoint to a folder for another library."""
