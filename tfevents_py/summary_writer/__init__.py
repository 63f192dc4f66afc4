"""A drop-in for the `SummaryWriter` of PyTorch and of tensorboardX."""

import lazy_loader

# `media` needs NumPy and Pillow, so it is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
