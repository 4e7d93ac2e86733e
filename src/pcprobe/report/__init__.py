"""Tables and verdicts in, text for readers out: the Markdown file and the page."""
