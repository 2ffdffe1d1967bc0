"""Turns published weights into quantised onnxruntime graphs, without torch."""
