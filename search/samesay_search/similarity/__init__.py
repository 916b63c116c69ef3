"""Compares texts that are given in the request."""
