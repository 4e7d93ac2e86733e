"""What readers see: a model of a document, its HTML and Markdown, and the style of figures."""
