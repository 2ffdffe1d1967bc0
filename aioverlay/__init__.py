"""Talk to the page you are on, from the terminal."""

import os

__version__ = "0.1.0"

# onnxruntime reads this as it loads, and every route into the package passes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
