"""From source tokens to hypotheses, with torch or with CTranslate2."""
