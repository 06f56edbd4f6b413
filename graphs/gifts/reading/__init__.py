"""The word rules, which read gift requests when no model does, in the seven languages that we reply in.

A parameter named `folded` is text that `text.fold` has put in lower case without accents. A "cue" is a phrase from the
tables in words/ that signals a meaning, as "up to" signals a maximum.
"""

from phasegate.graphs.gifts.reading.budget import Doubt
from phasegate.graphs.gifts.reading.lexicon import exclusion_words, search_words
from phasegate.graphs.gifts.reading.message import Question, Reading, read_message
from phasegate.graphs.gifts.reading.terms import topics

__all__ = ["Doubt", "Question", "Reading", "exclusion_words", "read_message", "search_words", "topics"]
