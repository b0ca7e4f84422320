"""Scores the pipeline on labelled questions."""
