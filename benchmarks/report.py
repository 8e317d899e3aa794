"""How long the report on a file of recorded replies takes to open in Chromium.

python benchmarks/report.py BENCHMARK REPLIES
"""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import spanwise

RUNS = 5


def main(benchmark: str, replies: str) -> None:
    with TemporaryDirectory() as folder, sync_playwright() as driver:
        run, report = Path(folder, "run"), Path(folder, "report.html")
        documents = spanwise.score(benchmark, replies=replies, out=run).headline.documents
        subprocess.run([sys.executable, "-m", "spanwise", "report", run, "-o", report], check=True)
        browser, times = driver.chromium.launch(executable_path=shutil.which("chromium")), []
        for _ in range(RUNS):
            page, began = browser.new_page(), time.perf_counter()
            page.goto(report.as_uri())
            page.locator("article mark").first.wait_for()
            times.append(time.perf_counter() - began)
            page.close()
        print(
            f"{documents:,} documents, {report.stat().st_size / 1e6:.1f} MB: median "
            f"{statistics.median(times):.2f} s, range {min(times):.2f}-{max(times):.2f} s"
        )


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
