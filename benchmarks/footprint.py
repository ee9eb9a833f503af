"""What credspan costs besides computing: the time to import it, and peak memory (on Linux)."""

import statistics
import subprocess
import sys
from pathlib import Path

IMPORT = "import time; start = time.perf_counter(); import {}; print(time.perf_counter() - start)"

# Writing 5 to clear_refs resets the kernel's record of the peak.
MEMORY = """
import re, numpy as np, credspan as cs
{setup}
def kilobytes(field):
    return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
x = np.random.default_rng(0).standard_gamma(3, {shape})
call = lambda x: {call}
call(x[:200])
open("/proc/self/clear_refs", "w").write("5")
before = kilobytes("VmRSS")
call(x)
print(1024 * (kilobytes("VmHWM") - before) / x.nbytes)
"""

HPD_PEER = ("from numpyro.diagnostics import hpdi", "hpdi(x, 0.95)")
ETI_PEER = ("", "np.quantile(x, [0.025, 0.975], axis=0)")
MEMORY_ROWS = [
    ("hpd, 10⁷ draws", 10**7, "cs.hpd(x)", HPD_PEER),
    ("eti, 10⁷ draws", 10**7, "cs.eti(x)", ETI_PEER),
    ("hpd, 10⁸ draws", 10**8, "cs.hpd(x)", HPD_PEER),
    ("hpd, 4,000 × 1,000", (4000, 1000), "cs.hpd(x)", HPD_PEER),
    ("eti, 4,000 × 1,000", (4000, 1000), "cs.eti(x)", ETI_PEER),
]


def run(code: str) -> float:
    """The number that `code` prints in a new interpreter."""
    return float(subprocess.check_output([sys.executable, "-c", code]))


def main() -> None:
    ratios = [run(IMPORT.format("credspan")) / run(IMPORT.format("numpy")) for _ in range(21)]
    print(f"`import credspan` takes {statistics.median(ratios):.2f}× the time of `import numpy`.\n")
    if not Path("/proc/self/clear_refs").exists():
        return
    print("| Extra peak memory, as a share of the input | credspan | Peer |")
    print("|---|--:|--:|")
    for name, shape, call, (setup, peer_call) in MEMORY_ROWS:
        ours = run(MEMORY.format(setup="", shape=shape, call=call))
        peer = run(MEMORY.format(setup=setup, shape=shape, call=peer_call))
        print(f"| {name} | {ours:.2f} | {peer:.2f} |", flush=True)


if __name__ == "__main__":
    main()
