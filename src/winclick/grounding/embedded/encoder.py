"""Sentence embeddings from MiniLM."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from winclick.geometry import Floats
from winclick.grounding.embedded import files
from winclick.grounding.embedded.batching import by_length
from winclick.grounding.embedded.runtime import Network, halve_weights, read_model

WIDTH = 384


class Encoder:
    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(str(files.encoder_file(files.TOKENIZER)))
        self._tokenizer.no_padding()
        self._network = Network(halve_weights(read_model(files.encoder_file(files.ENCODER))))

    def __call__(self, texts: Sequence[str], most_tokens: int = 64) -> Floats:
        """(texts, WIDTH), of unit length."""
        unique = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        tokens = [self._tokenizer.encode(text).ids for text in unique]
        tokens = [ids[:-1][: most_tokens - 1] + ids[-1:] for ids in tokens]
        vectors = np.empty((len(unique), WIDTH), np.float32)
        for batch, length in by_length([len(ids) for ids in tokens], budget=512, step=2):
            ids = np.array([tokens[i] + [0] * (length - len(tokens[i])) for i in batch], np.int64)
            mask = (ids > 0).astype(np.int64)
            (states,) = self._network(ids, mask, np.zeros_like(ids))
            vectors[batch] = np.einsum("btw,bt->bw", states, mask.astype(np.float32))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors[[unique[text] for text in texts]]
