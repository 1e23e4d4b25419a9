"""Grounding with a multimodal language model, as in the WinClick paper."""
