"""Stop each stage and the whole run at random moments, and check that a rerun makes up for it.

Usage: python benchmarks/faults.py [--kills 50] [--seed 0] [--only STAGE]... [--set KEY=VALUE]...

Each trial starts on no output or on an earlier one. It passes if no process is left, whatever looks
finished is whole, and the rerun gives the undisturbed files and leaves no litter. Each stage also
meets a full disk once, as a limit on file sizes. Needs Linux.
"""

import argparse
import fnmatch
import itertools
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.ledger import LEDGER, read_ledger
from roadseg.artifacts.manifest import MANIFEST
from roadseg.data.demo_scenes import write_scenes
from roadseg.settings import scopes

STAGES = {
    "fetch": "--data {0}/training",
    "check-images": "--images {0}/test",
    "augment": "--dataset {0}/fetch",
    "train": "--shards {0}/augment",
    "predict": "--model {0}/train --images {0}/check-images --dataset {0}/fetch",
    "ensemble": "--predictions {0}/predict --dataset {0}/fetch",
    "report": "--dataset {0}/fetch --images {0}/check-images --model {0}/train --predictions {0}/predict "
    "--ensemble {0}/ensemble",
    "assemble": "--report {0}/report --model {0}/train --predictions {0}/predict --ensemble {0}/ensemble",
    "export": "--predictions {0}/ensemble --format csv",
    "run": "--data {0}/training --test {0}/test",
}
"""Each command's inputs, in a folder {0} that holds the scenes and the earlier stages' outputs."""
SETTINGS = ("members=1", "train.net=logistic")
TIMED = ("*model/manifest.json", "train/manifest.json", "report/manifest.json", "*.html", "*.pdf", "*.keras")
"""Files that record durations or dates, of which only the presence is compared."""
SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM)
FULL_DISK_BYTES = 2000


def assignments_for(stage: str, settings: tuple[str, ...]) -> list[str]:
    """A command refuses settings that it does not read."""
    scope = getattr(scopes, stage.upper().replace("-", "_"), scopes.RUN)
    return [f"--set={given}" for given in (*SETTINGS, *settings) if scope.reads(given.partition("=")[0])]


def command(stage: str, inputs: storage.Uri, out: storage.Uri, settings: tuple[str, ...] = ()) -> list[str]:
    """The arguments after `roadseg`."""
    sources = [part.format(inputs) for part in STAGES[stage].split()]
    return [stage, *sources, "--preset", "demo", *assignments_for(stage, settings), "--out", str(out)]


def result(stage: str, out: storage.Uri) -> dict[str, str]:
    """What must be the same after any rerun."""
    return {
        name: "" if any(fnmatch.fnmatch(f"{stage}/{name}", pattern) for pattern in TIMED) else digest
        for name, digest in storage.file_digests(out).items()
        if not name.startswith(".work/") and "logs" not in name.split("/")
    }


def processes_in(folder: Path) -> list[int]:
    """A trial's processes all inherit its folder as their working directory."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if link.readlink() == folder:
                found.append(int(link.parent.name))
    return found


@dataclass
class Stage:
    name: str
    inputs: Path
    settings: tuple[str, ...] = ()
    writing_s: float = 0
    """From the undisturbed run's first write to its end. Before that, a kill can do no harm."""

    def start(self, folder: Path, limit_bytes: int | None = None) -> subprocess.Popen[str]:
        def prepare() -> None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell's background jobs inherit it ignored.
            if limit_bytes:
                resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limit_bytes))

        arguments = command(self.name, self.inputs, folder / self.name, self.settings)
        return subprocess.Popen(
            [sys.executable, "-B", "-m", "roadseg_pipelines", *arguments],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=prepare,
        )

    def await_writing(self, process: subprocess.Popen[str], folder: Path) -> None:
        signs = [folder / f".roadseg-new-{self.name}", folder / self.name / ".roadseg-new-"]
        while process.poll() is None and not any(
            map(Path.exists, [*signs, folder / self.name / ".work/tmp"])
        ):
            time.sleep(0.002)

    def run_undisturbed(self) -> None:
        process = self.start(self.inputs)
        self.await_writing(process, self.inputs)
        began = time.monotonic()
        _, errors = process.communicate()
        self.writing_s = time.monotonic() - began
        if process.returncode:
            raise SystemExit(f"{self.name} fails undisturbed:\n{errors}")

    def trial(
        self, folder: Path, fault: signal.Signals | None, share: float, earlier: bool
    ) -> list[str] | None:
        """What went wrong, or None if the stage ended before the fault. With no signal, the disk is full."""
        out = folder / self.name
        if earlier:
            self.start(folder).communicate()
            shutil.rmtree(out / ".work", ignore_errors=True)  # Or the run would have nothing to do.
        process = self.start(folder, None if fault else FULL_DISK_BYTES)
        if fault:
            self.await_writing(process, folder)
            time.sleep(share * self.writing_s)
            process.send_signal(fault)  # To the command alone: it must see to its own children.
        _, errors = process.communicate()
        if fault and process.returncode == 0:
            return None

        problems = []
        if "Traceback" in errors or not (fault or process.returncode == 0 or "space" in errors):
            problems.append(f"it ended with: {errors.strip()[-300:]}")
        deadline = time.monotonic() + 5
        while (left := processes_in(folder)) and time.monotonic() < deadline:
            time.sleep(0.05)
        for process_id in left:
            problems.append(f"process {process_id} was left")
            os.kill(process_id, signal.SIGKILL)
        if out.is_file() or (out / MANIFEST).exists():
            problems += self.differences(out, "looked finished")
        elif earlier and read_ledger(str(out / LEDGER))[0].finished:  # Not caught in mid-replacement.
            problems.append("the earlier output was lost")

        rerun = self.start(folder)
        _, errors = rerun.communicate()
        if rerun.returncode:
            return [*problems, f"the rerun failed: {errors.strip()[-300:]}"]
        litter = [path for path in folder.rglob(".roadseg-*") if not path.name.startswith(".roadseg-ledger")]
        return [*problems, *self.differences(out, "was rerun"), *(f"{path} was left" for path in litter)]

    def differences(self, out: Path, when: str) -> list[str]:
        changed = result(self.name, out).items() ^ result(self.name, self.inputs / self.name).items()
        return [f"it {when}, but {name} differs" for name in sorted({name for name, _ in changed})]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", choices=list(STAGES))
    parser.add_argument("--set", action="append", default=[], help="such as train.net=unet")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    outcomes: Counter[tuple[str, bool]] = Counter()
    with tempfile.TemporaryDirectory() as temporary:
        inputs = Path(temporary).resolve()
        write_scenes(inputs, pairs=12, test_images=3, seed=0)
        # The whole run has two members, so that faults also meet branches that run side by side.
        stages = [
            Stage(name, inputs, (f"members={2 if name == 'run' else 1}", *options.set)) for name in STAGES
        ]
        for stage in stages:
            stage.run_undisturbed()
        stages = [stage for stage in stages if stage.name in (options.only or STAGES)]
        kills = [
            (stage, chance.choice(SIGNALS))
            for stage in itertools.islice(itertools.cycle(stages), options.kills)
        ]
        for stage, fault in [*kills, *((stage, None) for stage in stages)]:
            problems = None
            while problems is None:
                share, earlier = chance.random(), chance.random() < 0.5
                with tempfile.TemporaryDirectory(dir=inputs) as folder:
                    problems = stage.trial(Path(folder), fault, share, earlier)
            what = f"{fault.name} at {share:.0%}" if fault else "full disk"
            verdict = "; ".join(problems) or "survived"
            print(
                f"{stage.name:13} {what:15} {'over earlier' if earlier else 'fresh':13} {verdict}", flush=True
            )
            outcomes["kills" if fault else "full disks", not problems] += 1
    for kind in ("kills", "full disks"):
        print(f"Survived {outcomes[kind, True]} of {outcomes[kind, True] + outcomes[kind, False]} {kind}")
    sys.exit(any(not survived for _, survived in outcomes))


if __name__ == "__main__":
    main()
