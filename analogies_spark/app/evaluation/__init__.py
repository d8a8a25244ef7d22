"""Scoring questions against a run, a bounded number at a time."""
