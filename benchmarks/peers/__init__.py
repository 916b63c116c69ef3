"""What samesay is compared with. `install`, `infinity` and `rival` run in samesay's environment."""
