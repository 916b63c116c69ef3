"""Caches that are never invalidated: a key names all that its value depends on."""
