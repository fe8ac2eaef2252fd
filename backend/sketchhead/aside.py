"""Run one step beside another. NumPy, OpenCV and ONNX Runtime all let a second thread work meanwhile."""

from concurrent.futures import ThreadPoolExecutor

aside = ThreadPoolExecutor(1, "sketchhead").submit
