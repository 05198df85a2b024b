"""What a fetch finds wrong or leaves out, gathered so that the user hears all of it at once."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from roadseg.data.files.naming import natural_key
from roadseg.errors import InputError


class Findings:
    def __init__(self) -> None:
        self.problems: list[str] = []
        self.left_out: dict[str, list[str]] = defaultdict(list)
        """Files or tiles, by reason."""
        self.not_covered: dict[str, str] = {}
        """Images that one shared label file misses, each with the explanation."""

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        """Bad input ends the block, and is raised later with the rest."""
        try:
            yield
        except InputError as error:
            self.problems.append(str(error))

    def raise_problems(self) -> None:
        problems = sorted(set(self.problems), key=natural_key)
        if len(problems) > 1:
            raise InputError("\n- ".join([f"The data has {len(problems)} problems:", *problems]))
        if problems:
            raise InputError(problems[0])
