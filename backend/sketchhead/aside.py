"""Run one step beside another. NumPy, OpenCV and ONNX Runtime all let a second thread work meanwhile."""

from concurrent.futures import ThreadPoolExecutor

# A step that runs aside may itself put one aside, and wait for it.
aside = ThreadPoolExecutor(4, "sketchhead").submit
