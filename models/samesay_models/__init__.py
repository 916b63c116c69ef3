"""Model bundles, their tokenizers, and the ONNX Runtime sessions that run them."""
