"""Measurements. Run one from the root of the checkout, as `python -m benchmarks.<name>`."""

import os

# Before numpy and OpenCV load: every figure is for one thread.
for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ.setdefault(name, "1")
