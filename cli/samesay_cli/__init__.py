"""The `samesay` command."""
