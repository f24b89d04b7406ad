"""Build the manual's site into site/html, with Zensical.

The manual's pages link to files outside docs/, such as the README and the example configuration.
So the site is built from a copy that has the repository's layout, in which those links still work.
"""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
_PUBLISHED = ["*.md", "Dockerfile", "config/**/*", "docs/**/*"]


def gather(folder: Path) -> None:
    """Copy the site's settings and the published files into the folder."""
    for path in (path for pattern in _PUBLISHED for path in ROOT.glob(pattern)):
        if path.is_file() and path.suffix != ".pyc":
            copy = folder / "pages" / path.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    shutil.copy(ROOT / "zensical.toml", folder)


def build(folder: Path) -> None:
    """Build the gathered pages. Raises CalledProcessError if a link is broken."""
    subprocess.run([sys.executable, "-m", "zensical", "build", "--strict"], cwd=folder, check=True)


if __name__ == "__main__":
    shutil.rmtree(site := ROOT / "site", ignore_errors=True)
    gather(site)
    build(site)
