"""The mixture and the vocabulary, in the forms that fairseq expects."""
