"""Times a whole `locate` against stock RapidOCR alone, side by side, and measures peak memory at 1080p.

python benchmarks/speed.py CORPUS
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from PIL import Image

import winclick
from winclick.dependencies import silence_telemetry

SCREENS = 40
MEMORY = """
import sys, psutil, winclick
for path in sys.argv[1:]:
    winclick.candidates(path, "save the file")
if sys.platform == "win32":
    print(psutil.Process().memory_info().peak_wset)
elif sys.platform == "linux":  # where getrusage would count the parent's peak too
    print(1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
else:
    import resource
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def seconds(action: Callable[..., object], *arguments: object) -> float:
    time.sleep(0.2)  # the other runtime's threads keep spinning for a moment
    start = time.perf_counter()
    with suppress(winclick.Refusal):
        action(*arguments)
    return time.perf_counter() - start


def main(corpus: Path) -> None:
    silence_telemetry()
    from rapidocr import RapidOCR

    rows = [json.loads(line) for line in (corpus / "manifest.jsonl").read_text("utf-8").splitlines()]
    unseen = [row for row in rows if row["split"] == "bench"]
    wide = [str(corpus / row["file"]) for row in unseen if row["width"] >= 1280]
    warm_up, *screens = wide[:: max(1, len(wide) // SCREENS)][: SCREENS + 1]

    ocr, grounder = RapidOCR(), winclick.load()
    ocr(warm_up)
    grounder.candidates(warm_up, "help")
    times = [
        (seconds(ocr, path), seconds(grounder.locate, path, "save the file"), seconds(grounder.locate, path, "go back"))
        for path in screens
    ]
    print(f"{len(times)} screenshots 1280 px and wider; rapidocr {version('rapidocr')}; medians")
    print(f"stock RapidOCR: {statistics.median(row[0] for row in times) * 1000:.0f} ms")
    for column, name in ((1, "locate, new screen"), (2, "locate, same file again")):
        ratios = [row[0] / row[column] for row in times]
        took = statistics.median(row[column] for row in times) * 1000
        print(f"{name}: {took:.0f} ms, {statistics.median(ratios):.1f}x faster (worst {min(ratios):.1f}x)")
    with tempfile.TemporaryDirectory() as folder:
        full_hd = [f"{folder}/{i}.png" for i in range(len(screens))]
        for source, target in zip(screens, full_hd, strict=True):
            Image.open(source).convert("RGB").resize((1920, 1080)).save(target, compress_level=1)
        for paths in (full_hd[:1], full_hd):
            peak = int(subprocess.check_output([sys.executable, "-c", MEMORY, *paths]))
            print(f"peak memory after {len(paths)} of them at 1920 x 1080: {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
