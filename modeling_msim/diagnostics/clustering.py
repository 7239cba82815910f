"""Density-based clustering of utterance embeddings."""

import numpy as np

from .selection import sample_indexes

_SAMPLE_SIZE = 3000  # number of candidate cluster centers
_MIN_CLUSTER_SIZE = 3


def find_clusters(
    embeddings: np.ndarray, weights: np.ndarray, min_similarity: float, max_clusters: int
) -> list[np.ndarray]:
    """Cluster `embeddings` greedily around the points with the highest weighted density.

    Args:
        embeddings: Unit vectors of shape [utterances, dimension].
        weights: Weight of each utterance.
        min_similarity: Minimum cosine between a member and the mean of the center's neighbors.
        max_clusters: Maximum number of clusters.

    Returns:
        Row indexes of each cluster, by descending similarity to its mean. Clusters are in descending total weight.
    """
    sample = sample_indexes(np.ones(len(weights)), _SAMPLE_SIZE)
    similarities = embeddings[sample] @ embeddings[sample].T
    affinities = np.maximum(similarities - min_similarity, 0)
    np.fill_diagonal(affinities, 0)
    is_unassigned = np.ones(len(weights), bool)
    clusters: list[np.ndarray] = []
    for _ in range(max_clusters):
        center = np.argmax(is_unassigned[sample] * (affinities @ (weights * is_unassigned)[sample]))
        neighbors = sample[is_unassigned[sample] & (similarities[center] >= min_similarity)]
        if not len(neighbors):
            break
        mean_similarities = embeddings @ embeddings[neighbors].mean(0)
        members = np.flatnonzero(is_unassigned & (mean_similarities >= min_similarity))
        is_unassigned[members] = False
        is_unassigned[sample[center]] = False
        if len(members) >= _MIN_CLUSTER_SIZE:
            clusters.append(members[np.argsort(-mean_similarities[members], kind="stable")])
    return sorted(clusters, key=lambda members: -weights[members].sum())
