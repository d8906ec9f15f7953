"""The symbols of a model, the segmenters that split text into them, and their framing."""
