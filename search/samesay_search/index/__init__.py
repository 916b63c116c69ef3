"""A collection as arrays. Segments are what is built and stored, and a view searches them."""
