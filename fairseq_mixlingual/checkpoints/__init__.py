"""Models as files: reading, writing, averaging, importing and exporting them."""
