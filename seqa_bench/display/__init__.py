"""Results as tables, and tables as terminal text, Markdown and LaTeX."""
