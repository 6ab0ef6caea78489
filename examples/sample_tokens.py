"""Top-k with top-p (nucleus) sampling: one token for each row of a language model's logits.

It takes NumPy arrays, or PyTorch or CuPy arrays on a GPU, where no step waits for the host.
"""

from typing import Any

import numpy as np
import warpkit as wk


def sample(xp: Any, logits: Any, uniform: Any, k: int, p: float, temperature: float = 1.0) -> Any:
    """xp is the arrays' module, and uniform has a random number from [0, 1) for each row."""
    top, tokens = wk.top_k(logits, k)
    weights = xp.exp((top - top[:, :1]) / temperature)

    # The nucleus is the fewest leading tokens that hold p of the top k's probability.
    before = wk.cumsum(weights, axis=1, exclusive=True)
    nucleus = before < p * wk.sum(weights, axis=1, keepdims=True)
    mass = wk.sum(weights * nucleus, axis=1, keepdims=True)

    # The inverse of the distribution function: the last token that begins at or below the draw.
    chosen = wk.sum(nucleus & (before <= uniform[:, None] * mass), axis=1, keepdims=True) - 1
    return (
        tokens.gather(1, chosen)[:, 0]
        if xp.__name__ == "torch"
        else xp.take_along_axis(tokens, chosen, 1)[:, 0]
    )


def main() -> None:
    probabilities = np.array([0.05, 0.4, 0.1, 0.3, 0.15])
    draws = 10_000
    logits = np.tile(np.log(probabilities), (draws, 1))
    tokens = sample(np, logits, np.random.default_rng(1).random(draws), k=4, p=0.8)
    for token, count in zip(*wk.unique(tokens, return_counts=True), strict=True):
        print(f"token {token}: {count / draws:.2f}")


if __name__ == "__main__":
    main()
