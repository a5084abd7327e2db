"""The `evaluate` modules: one folder each, with a script and a metric card."""
