"""Parses gift requests without a model, in English, French, Italian, Portuguese and Japanese.

A parameter named `folded` is text that `text.fold` has put in lower case without accents. A "cue" is a phrase from the
tables in words/ that signals a meaning, as "up to" signals a maximum.
"""

from phasegate.graphs.gifts.reading.budget import Doubt
from phasegate.graphs.gifts.reading.grounding import merge_proposal
from phasegate.graphs.gifts.reading.lexicon import exclusion_words, search_words
from phasegate.graphs.gifts.reading.message import Question, Reading, read_message
from phasegate.graphs.gifts.reading.terms import topics

__all__ = [
    "Doubt",
    "Question",
    "Reading",
    "exclusion_words",
    "merge_proposal",
    "read_message",
    "search_words",
    "topics",
]
