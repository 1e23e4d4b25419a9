"""Phi-3-vision and Phi-3.5-vision, composed from the CLIP and Phi-3 classes of transformers."""
