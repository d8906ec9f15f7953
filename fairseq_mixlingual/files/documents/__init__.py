"""Files that hold one document: web pages, PDF, Word, Markdown, subtitles and plain text."""
