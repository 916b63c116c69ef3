"""Runs model bundles on a pool of ONNX Runtime processes."""
