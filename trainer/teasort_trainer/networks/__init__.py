"""Pretrained networks, converted to .tflite without PyTorch or TensorFlow."""
