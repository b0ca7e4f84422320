"""TAHOE's learning pipeline and attribution, over files of labelled examples."""
