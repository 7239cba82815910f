"""Subset selection for active learning, by greedy weighted facility location."""

import heapq

import numpy as np

_POOL_SIZE = 2000  # number of utterances in one pairwise similarity matrix
_MAX_SELECTIONS_PER_POOL = 200
_SIMILARITY_EXPONENT = 3  # sharpens the cosine, so that an utterance covers only its near neighbors


def sample_indexes(weights: np.ndarray, size: int) -> np.ndarray:
    """Draw a deterministic priority sample without replacement.

    Args:
        weights: Sampling weight of each index.
        size: Maximum number of indexes to return.
    """
    priorities = weights / (1 - np.random.default_rng(0).random(len(weights)))
    return np.argsort(-priorities, kind="stable")[:size]


def select_representatives(
    embeddings: np.ndarray, weights: np.ndarray, labelled_embeddings: np.ndarray, count: int
) -> list[int]:
    """Select the rows of `embeddings` that maximize the weighted coverage of all rows.

    A row's coverage is its similarity to the nearest selected or labelled row.

    Args:
        embeddings: Unit vectors of shape [utterances, dimension].
        weights: Weight of each row's coverage.
        labelled_embeddings: Unit vectors of the utterances that are already labelled.
        count: Maximum number of rows to select.

    Returns:
        Row indexes in selection order.
    """
    selected: list[int] = []
    remaining = np.arange(len(weights))
    coverage = np.zeros(len(weights), np.float32)
    while len(selected) < count and len(remaining):
        pool = remaining[sample_indexes(weights[remaining] ** 2, _POOL_SIZE)]
        pool_embeddings = embeddings[pool]
        for start in range(0, len(labelled_embeddings), _POOL_SIZE):
            chunk = labelled_embeddings[start : start + _POOL_SIZE]
            coverage[pool] = np.maximum(coverage[pool], _compute_similarities(pool_embeddings, chunk).max(1))
        similarities = _compute_similarities(pool_embeddings, pool_embeddings)
        selection_count = min(_MAX_SELECTIONS_PER_POOL, count - len(selected))
        pool_indexes = _maximize_coverage(similarities, weights[pool], coverage[pool], selection_count)
        coverage[pool] = np.maximum(coverage[pool], similarities[pool_indexes].max(0))
        selected += pool[pool_indexes].tolist()
        remaining = remaining[~np.isin(remaining, pool[pool_indexes])]
    return selected


def _compute_similarities(queries: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return np.maximum(queries @ keys.T, 0) ** _SIMILARITY_EXPONENT


def _maximize_coverage(similarities: np.ndarray, weights: np.ndarray, coverage: np.ndarray, count: int) -> list[int]:
    """Return `count` row indexes by lazy greedy selection. Marginal gains never increase, so stale ones are bounds."""
    heap = [(-np.inf, index) for index in range(len(weights))]
    selected: list[int] = []
    while heap and len(selected) < count:
        _, index = heapq.heappop(heap)
        negative_gain = -np.maximum(similarities[index] - coverage, 0) @ weights
        if heap and negative_gain > heap[0][0]:
            heapq.heappush(heap, (negative_gain, index))
        else:
            selected.append(index)
            coverage = np.maximum(coverage, similarities[index])
    return selected
