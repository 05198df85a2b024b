"""Fit the `logistic` and `forest` baselines with scikit-learn."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from roadseg.arrays import Flags, Floats
from roadseg.artifacts.shards import Shard
from roadseg.errors import InputError
from roadseg.hardware import thread_count
from roadseg.models.patch_classifier import MAX_DEPTH, PatchClassifier, patch_features
from roadseg.settings.training import Member
from roadseg.training.samples import Samples

# A classifier on so few features gains nothing from more patches, and the limit bounds memory.
MAX_PATCHES = 200_000


def fit_baseline(samples: Samples, shards: Sequence[Shard], member: Member) -> PatchClassifier:
    features, road = _patches(samples, shards, member.seed)
    if road.all() or not road.any():
        raise InputError(f"{member.net} needs both road and background patches, and the data has one kind.")
    weights = np.where(road, member.road_weight, 1)
    if member.net == "forest":
        forest = RandomForestClassifier(
            50, max_depth=MAX_DEPTH, min_samples_leaf=5, n_jobs=thread_count(), random_state=member.seed
        )
        return forest_as_arrays(forest.fit(features, road, weights))
    mean, spread = features.mean(0), features.std(0) + 1e-6
    fitted = LogisticRegression(max_iter=1000).fit((features - mean) / spread, road, weights)
    slopes = fitted.coef_[0] / spread
    return PatchClassifier({"weights": slopes, "bias": fitted.intercept_[0] - slopes @ mean})


def forest_as_arrays(forest: RandomForestClassifier) -> PatchClassifier:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])

    def children(side: str) -> np.ndarray:
        own = [np.where(t.children_left < 0, np.arange(t.node_count), getattr(t, side)) for t in trees]
        return np.concatenate([nodes + root for nodes, root in zip(own, roots, strict=True)])

    return PatchClassifier(
        {
            "roots": roots,
            "left": children("children_left"),
            "right": children("children_right"),
            "feature": np.concatenate([np.maximum(tree.feature, 0) for tree in trees]),
            "cut": np.concatenate([tree.threshold for tree in trees]),
            "road": np.concatenate([tree.value[:, 0, 1] for tree in trees]),
        }
    )


def _patches(samples: Samples, shards: Sequence[Shard], seed: int) -> tuple[Floats, Flags]:
    random = np.random.default_rng(seed)
    features, road = [], []
    for shard in shards:
        sample = samples.original(shard)
        labelled, answers = samples.task.patch_targets(sample)
        chosen = random.permutation(np.flatnonzero(labelled))[: max(MAX_PATCHES // len(shards), 1)]
        features.append(patch_features(sample.image).reshape(labelled.size, -1)[chosen])
        road.append(answers.ravel()[chosen])
    return np.concatenate(features), np.concatenate(road)
