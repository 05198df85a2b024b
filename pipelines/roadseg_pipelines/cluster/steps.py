"""A run's state, step by step.

The API's task details are the nodes of an Argo workflow. A step NAME has a node NAME-driver that
prepares it, then a node NAME, which holds a node `executor` for its pod. Each of these has its attempts,
NAME(0) and so on, as children. Other nodes are the loops and branches around the steps.
"""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

DRIVER = "-driver"
GROUP = re.compile(r"root|iteration(-item)?|(for-loop|condition|condition-branches|exit-handler)-\d+")
ENDED = ("SUCCEEDED", "FAILED", "CANCELED", "SKIPPED")


@dataclass(frozen=True)
class RunStatus:
    run_id: str
    state: str
    """PENDING, RUNNING, SUCCEEDED, FAILED, CANCELING, CANCELED, PAUSED or SKIPPED."""
    steps: dict[str, dict[str, int]]
    """For each step that has begun, in that order: how many of its copies are in each state."""
    url: str
    """Of the run's page in the Kubeflow UI."""
    causes: tuple[str, ...] = ()
    """What the steps of a failed run gave as their reason."""

    @property
    def ended(self) -> bool:
        return self.state in ENDED

    @property
    def failed_steps(self) -> list[str]:
        return [name for name, states in self.steps.items() if "FAILED" in states]

    def lines(self) -> list[str]:
        width = max(map(len, self.steps), default=0)
        return [f"{name:{width}}  {describe(states)}" for name, states in self.steps.items()]


def describe(states: dict[str, int]) -> str:
    if sum(states.values()) == 1:
        return next(iter(states)).lower()
    return ", ".join(f"{count} {state.lower()}" for state, count in sorted(states.items()))


def _nodes(run: Any) -> list[Any]:
    nodes = (run.run_details and run.run_details.task_details) or []
    # A node that Argo left out, as something before it failed, has no state.
    nodes = [node for node in nodes if node.state not in (None, "RUNTIME_STATE_UNSPECIFIED")]
    return sorted(nodes, key=lambda node: node.start_time.timestamp() if node.start_time else 0)


def failed_pods(run: Any) -> list[str]:
    """The node id of each failed step's last attempt. The API gives ids only as children's `pod_name`."""
    return [
        node.child_tasks[-1].pod_name
        for node in _nodes(run)
        if node.state == "FAILED"
        and node.child_tasks
        and re.fullmatch(f"executor|.*{DRIVER}", node.display_name)
    ]


def steps_of(run: Any) -> dict[str, dict[str, int]]:
    states: dict[str, Counter[str]] = {}
    for node in _nodes(run):
        states.setdefault(node.display_name or "", Counter())[node.state] += 1
    steps = {}
    for node_name, drivers in states.items():
        name = node_name.removesuffix(DRIVER)
        if name == node_name or (GROUP.fullmatch(name) and not drivers["FAILED"]):
            continue
        known = states.get(name, Counter()) + Counter(FAILED=drivers["FAILED"])
        steps[name] = dict(known + Counter(PENDING=drivers.total() - known.total()))
    return steps
