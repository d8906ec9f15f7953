"""The networks. Only `mixlingual`, `unilm` and `registered` import fairseq."""
