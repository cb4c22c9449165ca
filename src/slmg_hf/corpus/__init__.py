"""Upstream files to a clean, labelled data set."""
