"""Repair what thinning a noisy map leaves: spurs, gaps, specks, and crossings split in two."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from roadseg.arrays import Flags
from roadseg.roads.graph.ground import Ground
from roadseg.roads.graph.network import Network, Places, as_pairs, components, group_means
from roadseg.settings.graph import GraphSettings

_NOISE_M = 2.0  # Shorter stubs and specks are no sign of a road, so no bridge starts from them.
_CONE = np.radians(35)


def clean(network: Network, ground: Ground, settings: GraphSettings) -> Network:
    network = _drop_islands(network, min(_NOISE_M, settings.island_m))
    network = _prune_spurs(network, ground, min(_NOISE_M, settings.spur_m))
    network = _bridge_gaps(network, settings.gap_m)
    network = _prune_spurs(network, ground, settings.spur_m)
    return _drop_islands(_merge_junctions(network), settings.island_m)


def ways_out(network: Network, ground: Ground) -> tuple[Places, Flags]:
    """Chains x 2: where each end would leave the image, and whether the image's edge is what ended it."""
    chains = network.chains
    anchors, ahead = network.headings
    exits = anchors + ahead * ground.to_edge_m(anchors, ahead)
    near = np.abs(exits - network.places[chains.ends]) < 1.3 * network.end_widths_m + 2 * ground.cell_m
    return exits, near & (chains.degrees[chains.ends] == 1)


def _without(network: Network, links: Flags) -> Network:
    if not links.any():
        return network
    return replace(network, links=network.links[~links], bridged=network.bridged[~links])


def _drop_islands(network: Network, island_m: float) -> Network:
    pieces = components(network.links, len(network.places))[network.links[:, 0]]
    return _without(network, np.bincount(pieces, network.link_lengths_m())[pieces] < island_m)


def _prune_spurs(network: Network, ground: Ground, spur_m: float) -> Network:
    # Twice, as a forked spur leaves its stem. More rounds would eat ragged roads from their ends.
    for _ in range(2 if spur_m else 0):
        chains = network.chains
        degrees = chains.degrees[chains.ends]
        inside_m = (network.end_widths_m * (degrees > 2)).sum(axis=1) / 2
        exits, leaving = ways_out(network, ground)
        # A stub that reaches the image's edge may be a long road outside it, so it needs less length.
        beyond_m = np.abs(exits - network.places[chains.ends])
        beyond_m = (beyond_m * (leaving & (beyond_m < 1.5 * inside_m[:, None]))).sum(axis=1)
        needed_m = inside_m + np.where(beyond_m, min(_NOISE_M, spur_m), spur_m)
        spurs = ((degrees == 1).sum(axis=1) == 1) & (chains.lengths + beyond_m < needed_m)
        network = _without(network, spurs[chains.chain_of_link])
    return network


def _bridge_gaps(network: Network, gap_m: float) -> Network:
    chains = network.chains
    dead = chains.degrees[chains.ends] == 1
    if not gap_m or not dead.any():
        return network
    ends = chains.ends[dead]
    ahead = np.zeros(len(network.places), np.complex128)
    ahead[ends] = network.headings[1][dead]
    # Thinning stops half a width short of the gap, on both of its sides.
    slack_m = np.zeros(len(network.places))
    slack_m[chains.points] = network.chain_widths_m[chains.chain_along] / 2

    xy = as_pairs(network.places)
    radii_m = gap_m + slack_m[ends] + np.quantile(slack_m[chains.points], 0.95)
    found = KDTree(xy, balanced_tree=False).query_ball_point(xy[ends], radii_m)
    source, target = np.repeat(ends, [len(near) for near in found]), np.concatenate(found).astype(np.intp)
    jumps = network.places[target] - network.places[source]
    turns = np.abs(np.angle(jumps * ahead[source].conj()))
    possible = (turns < _CONE) & (np.abs(jumps) <= gap_m + slack_m[source] + slack_m[target])
    possible &= (chains.degrees[target] > 0) & (source != target)
    facing = (ahead[target] * ahead[source].conj()).real < -0.5
    costs = np.abs(jumps) * (1 + turns) * np.where(facing, 0.5, 1)

    order = np.flatnonzero(possible)[np.argsort(costs[possible], kind="stable")]
    best = np.sort(np.unique(source[order], return_index=True)[1])
    joined: set[int] = set()
    bridges = []
    for start, end in zip(source[order[best]].tolist(), target[order[best]].tolist(), strict=True):
        if start not in joined:
            joined |= {start, end}
            bridges.append((start, end))
    return replace(
        network,
        links=np.concatenate([network.links, np.array(bridges, np.intp).reshape(-1, 2)]),
        bridged=np.concatenate([network.bridged, np.ones(len(bridges), bool)]),
    )


def _merge_junctions(network: Network) -> Network:
    """Junctions less than a road's width apart along the road are one crossing."""
    chains = network.chains
    short = (chains.degrees[chains.ends] > 2).all(axis=1)
    short &= chains.lengths < 0.8 * network.end_widths_m.min(axis=1)
    inner = short[chains.chain_of_link]
    groups = components(network.links[inner], len(network.places))
    kept = np.unique(groups, return_index=True)[1]
    return Network(
        group_means(groups, network.places),
        network.widths_m[kept],
        network.confidences[kept],
        groups[network.links[~inner]],
        network.bridged[~inner],
    )
