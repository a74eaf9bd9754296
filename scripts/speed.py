#!/usr/bin/env python3
"""Time `bto benchmark` beside npm's skill-check on a set of renamed skills.

    scripts/speed.py --bto ./bin/bto --skill-check PATH/TO/skill-check FOLDER...

The set is built in a temporary folder from the skills found under each FOLDER.
The tools take turns, and each figure is the median of the runs.
"""

import argparse
import itertools
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def build_set(skills: list[Path], count: int, target: Path) -> None:
    """Fill target with count copies of the skills, each under a name of its own."""
    for number, skill in zip(range(count), itertools.cycle(skills)):
        name = f"{skill.name}-{number}"
        copy = target / "skills" / name
        shutil.copytree(skill, copy)
        main = copy / "SKILL.md"
        main.write_bytes(re.sub(rb"(?m)^name:.*$", b"name: " + name.encode(), main.read_bytes(), count=1))


def run(command: list[str]) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of one process."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):  # 1 means findings
        raise SystemExit(f"{' '.join(command)} exited with {child.returncode}")
    return seconds, usage.ru_maxrss / 1024


def compare(label: str, commands: dict[str, list[str]], runs: int) -> None:
    """Print each tool's median time, and the first one's share of the others'."""
    samples: dict[str, list[tuple[float, float]]] = {tool: [] for tool in commands}
    for _ in range(runs + 1):
        for tool, command in commands.items():
            samples[tool].append(run(command))
    medians = {tool: statistics.median(s for s, _ in taken[1:]) for tool, taken in samples.items()}  # the first run warms caches
    for tool, median in medians.items():
        share = "" if tool == "bto" else f"  (bto takes {medians['bto'] / median:.3f} of this)"
        print(f"{label:>28}  {tool:<12}{median:8.4f} s {max(m for _, m in samples[tool]):6.0f} MB{share}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--bto", required=True)
    parser.add_argument("--skill-check", help="leave out to time bto alone")
    parser.add_argument("--counts", default="1,1000,10000")
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_args()

    skills = sorted(main.parent for folder in args.folders for main in folder.rglob("SKILL.md"))
    if not skills:
        raise SystemExit("no SKILL.md under those folders")
    for count in map(int, args.counts.split(",")):
        with tempfile.TemporaryDirectory() as folder:
            build_set(skills, count, Path(folder))
            os.sync()
            size = sum(file.stat().st_size for file in Path(folder).rglob("*.md"))
            commands = {"bto": [args.bto, "benchmark", "--format", "json", folder]}
            if args.skill_check and count <= 1000:
                commands["skill-check"] = [args.skill_check, "check", folder, "--no-security-scan", "--no-installs", "--format", "json"]
            compare(f"{count} skills, {size / 1e6:.1f} MB", commands, args.runs)


if __name__ == "__main__":
    main()
