"""Word vectors for SSF, and the index of each word's neighbours."""
