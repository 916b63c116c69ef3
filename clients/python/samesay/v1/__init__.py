"""Stubs generated from protos/samesay/v1 by scripts/stubs."""
