"""Fine-tunes a multimodal language model on both of the paper's tasks."""
