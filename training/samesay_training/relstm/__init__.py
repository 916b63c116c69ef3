"""Trains the Re-LSTM paper's pair classifier."""
