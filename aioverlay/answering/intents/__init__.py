"""What an utterance asks for, by a classifier that is fitted on the model-written examples in this folder.

To teach it a wording or a language, add examples and run `python -m benchmarks.fit_intents`.
"""

from aioverlay.answering.intents.classifier import Intent, Intents
from aioverlay.answering.intents.labels import ACTIONS

__all__ = ["ACTIONS", "Intent", "Intents"]
