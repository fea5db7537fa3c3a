"""What runs the networks that read tokens: ONNX Runtime on a CPU or a GPU, or torch."""
