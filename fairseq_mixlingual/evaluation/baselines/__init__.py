"""What a summarizer has to beat: extracts, a constant, and pipelines with translation."""
