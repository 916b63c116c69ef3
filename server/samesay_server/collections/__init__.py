"""Collections: their writes, their indexes, and following and switching them."""
