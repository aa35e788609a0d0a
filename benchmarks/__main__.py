"""Every benchmark, each in a process of its own: `python -m benchmarks [NAME...]`."""

import os
import shutil
import subprocess
import sys

NAMES = (
    *("solver", "classical", "predictors", "coverage", "extraction", "topography", "surfaces"),
    *("api", "commands", "viewport", "window", "stalls"),
)


def main(names: list[str]) -> int:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join(NAMES)}.")
    headless = not os.environ.get("DISPLAY") and shutil.which("xvfb-run")
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24"] if headless else []
    failures = 0
    for name in names or NAMES:
        print(f"\n{name}", flush=True)
        command = [*screen, sys.executable, "-m", f"benchmarks.{name}"]
        failures += subprocess.run(command, check=False).returncode != 0
    return failures


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
