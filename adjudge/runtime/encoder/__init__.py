"""The sentence encoder behind the learned stage, on onnxruntime."""
