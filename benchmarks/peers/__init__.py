"""What samesay is compared with. `install` and `infinity` run here; the rest run as peers."""
