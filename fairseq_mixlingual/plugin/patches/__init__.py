"""Repairs of fairseq, one a module. Each gives its reason, and has a test that fails without it."""
