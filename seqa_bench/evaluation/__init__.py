"""Tests models with probes, and compares them. Start at `testing.py`."""
