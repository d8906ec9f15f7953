"""The networks. Only `mixlingual.py`, which registers them, imports fairseq."""
