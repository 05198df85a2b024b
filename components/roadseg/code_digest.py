"""A digest of the code that one stage can reach, so that an edit reruns only the stages it touches."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent


def code_digest(module: str) -> str:
    """Covers the module, all that it imports from this package, and the templates beside those."""
    reached: set[Path] = set()
    waiting = {PACKAGE.parent / f"{module.replace('.', '/')}.py"}
    while waiting:
        reached |= waiting
        waiting = {found for path in waiting for found in _imported_files(path)} - reached
    folders = {path.parent for path in reached}
    reached |= {path for folder in folders for path in folder.iterdir() if _is_data(path)}
    digest = hashlib.sha256()
    for path in sorted(reached):
        digest.update(path.relative_to(PACKAGE).as_posix().encode() + b"\0" + path.read_bytes() + b"\0")
    return digest.hexdigest()


def _is_data(path: Path) -> bool:
    return path.is_file() and path.suffix != ".py" and not path.name.startswith(".")


@cache
def _imported_files(path: Path) -> frozenset[Path]:
    """Imports inside functions count too. The package uses absolute imports only."""
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    stems = [PACKAGE.parent.joinpath(*name.split(".")) for name in names if name.startswith(PACKAGE.name)]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    # The package's own file only offers `load` to users, and would tie every stage to prediction.
    return frozenset(file for file in files if file.is_file() and file != PACKAGE / "__init__.py")
