"""Fine-tunes a pair model or an encoder on a collection."""
