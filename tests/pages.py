"""Reads the reports' HTML."""

from html.parser import HTMLParser


class Page(HTMLParser):
    """What a browser would see: the tags, the pieces of text, and each heading's table."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.tables = [], [], {}
        self.rows, self.in_cell = [], False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        if tag == "h2":
            self.rows = []
        if tag == "h3":
            self.rows = self.tables[self.texts[-1]] = []
        if tag in ("td", "th"):
            self.in_cell = False

    def handle_data(self, data):
        self.texts.append(data)
        if self.in_cell:
            self.rows[-1][-1] += data
