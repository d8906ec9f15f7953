"""Repairs of fairseq's faults. Each gives its reason, and has a test that fails without it.

Nothing on disk is edited, and other tasks in the same process get fairseq as it is.
"""
