"""Pure functions on text and arrays: the methods, with no server around them."""
