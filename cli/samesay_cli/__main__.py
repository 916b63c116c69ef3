"""`python -m samesay_cli`."""

from samesay_cli.main import main

main()
