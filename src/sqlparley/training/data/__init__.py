"""Makes the examples that a generator is trained on. It needs no PyTorch."""
