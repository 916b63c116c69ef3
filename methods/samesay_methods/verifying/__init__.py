"""Lines up two texts that are near twins, and accounts for each difference between them."""
