"""The definitions, written plainly and slowly. Labels are lists, with None for unknown."""

import math
from collections import Counter, defaultdict

import numpy as np


def neighborhoods(src, dst, directed=False, weights=None):
    """{node: {neighbour: weight}}. `weights` is None, "count" or a list."""
    around = defaultdict(dict)
    for nth, (a, b) in enumerate(zip(src, dst, strict=True)):
        weight = 1.0 if weights is None or isinstance(weights, str) else weights[nth]
        if a == b or weight == 0:
            continue
        for sender, receiver in [(a, b)] if directed else [(a, b), (b, a)]:
            before = 0 if weights is None else around[receiver].get(sender, 0)
            around[receiver][sender] = before + weight
    return around


def dense_adjacency(around, size):
    """Row i holds the weights of the edges into i."""
    matrix = np.zeros((size, size))
    for receiver, senders in around.items():
        for sender, weight in senders.items():
            matrix[receiver, sender] = weight
    return matrix


def label_counts(around, now, node):
    counts = Counter()
    for neighbor, weight in around.get(node, {}).items():
        if now[neighbor] is not None:
            counts[now[neighbor]] += weight
    return counts


def scored_nodes(around, now, target, among=None, mask=None, isolated=False):
    return [
        node
        for node in range(len(now))
        if (label_counts(around, now, node) or (isolated and now[node] is not None))
        and target[node] is not None
        and (among is None or now[node] in among)
        and (mask is None or mask[node])
    ]


def homophily(around, now, target, classes, directed=False, average="node", **who):
    """Every figure for one step, by attribute name."""
    scored = scored_nodes(around, now, target, **who)
    compatibility = np.full((len(classes), len(classes)), np.nan)
    for row, label in enumerate(classes):
        members = []
        for node in scored:
            if target[node] == label:
                counts = label_counts(around, now, node)
                counts[now[node]] += 1
                members.append([counts[other] for other in classes])
        if members and average == "node":
            compatibility[row] = np.mean([np.divide(own, sum(own)) for own in members], axis=0)
        elif members:
            compatibility[row] = np.sum(members, axis=0) / np.sum(members)
    by_class = np.diagonal(compatibility)
    defined = by_class[~np.isnan(by_class)]
    stays = [now[node] == target[node] for node in scored if now[node] is not None]
    return {
        "compatibility": compatibility,
        "by_class": by_class,
        "dynamic": defined.mean() if len(defined) > 1 else np.nan,
        "scored": len(scored),
        "persistence": np.mean(stays) if stays else np.nan,
        **static_measures(around, now, classes, directed),
    }


def static_measures(around, now, classes, directed):
    names = ["static", "edge", "class_insensitive", "adjusted", "label_informativeness", "unbiased"]
    found = dict.fromkeys(names, np.nan)
    c = np.zeros((len(classes), len(classes)))
    shares = []
    for node in list(around):
        counts = label_counts(around, now, node)
        if now[node] is not None and counts:
            shares.append(counts[now[node]] / sum(counts.values()))
            c[classes.index(now[node])] += [counts[label] for label in classes]
    if not shares:
        return found
    c /= c.sum()
    q, edge = c.sum(axis=1), np.trace(c)
    sizes = np.array([now.count(label) for label in classes])
    p, held = sizes / sizes.sum(), np.count_nonzero(sizes)
    found.update(static=np.mean(shares), edge=edge)
    if held > 1:
        excess = [max(0, c[k, k] / q[k] - p[k]) for k in range(len(q)) if q[k] > 0]
        found["class_insensitive"] = sum(excess) / (held - 1)
    if np.count_nonzero(q) > 1:
        found["adjusted"] = (edge - q @ q) / (1 - q @ q)
        found["label_informativeness"] = 2 - _entropy(c) / _entropy(q)
        roots = np.sqrt(np.diagonal(c)).sum() ** 2
        if not directed:
            found["unbiased"] = (roots - 1) / (roots + 1 - 2 * edge)
    return found


def _entropy(shares):
    return -sum(share * math.log(share) for share in np.ravel(shares) if share > 0)


def propagate(adjacency, x, layers, norm="mean", self_loops=True):
    matrix = adjacency + np.eye(len(adjacency)) * self_loops
    degree = matrix.sum(axis=1)
    inverse = np.divide(1, degree, out=np.zeros_like(degree), where=degree > 0)
    if norm == "mean":
        matrix = inverse[:, None] * matrix
    else:
        matrix = np.sqrt(inverse)[:, None] * matrix * np.sqrt(inverse)
    return np.linalg.matrix_power(matrix, layers) @ x


def auroc(positive, negative):
    wins = [(a > b) + (a == b) / 2 for a in positive for b in negative]
    return np.mean(wins) if wins else np.nan


def labels_before(records, end, size, default=None):
    """The labels in force just before `end`, from (node, time, label) records."""
    labels = [default] * size
    for node, time, label in sorted(records, key=lambda record: record[1]):
        if time < end:
            labels[node] = label
    return labels
