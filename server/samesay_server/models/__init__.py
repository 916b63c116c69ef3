"""ModelRegistry by name: finding, exporting, checking and running them."""
