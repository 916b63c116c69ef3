"""The shapes in which people keep FAQs. Each module turns one into rows for the one reader."""
