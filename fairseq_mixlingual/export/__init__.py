"""Models exported to CTranslate2: writing one needs torch, and running one does not."""
