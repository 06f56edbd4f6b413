"""A phasegate agent for the retail domain of τ-bench."""

import os

# Importing the benchmark imports LiteLLM, which would otherwise download its price list.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LOGURU_LEVEL", "ERROR")
