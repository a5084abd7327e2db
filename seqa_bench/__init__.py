"""Models under test: training and prediction steps, scoring, the report, and the workflow that joins them."""
