"""The hook for fairseq's --user-dir, which imports each module of this folder."""
