"""A hook for MkDocs that gives the site the layout of the repository.

The manual's pages link to files outside docs/, such as the README and the example configuration.
With the same layout, each of those links works both in the site and among the plain files.
"""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

_ROOT = Path(__file__).parent.parent.parent
_PUBLISHED = ["*.md", "Dockerfile", "config/**/*", "docs/**/*"]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Replace the files of docs/ with the published ones of the repository."""
    of_the_theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = [path for pattern in _PUBLISHED for path in sorted(_ROOT.glob(pattern))]
    ours = [
        File(str(path.relative_to(_ROOT)), str(_ROOT), config.site_dir, config.use_directory_urls)
        for path in paths
        if path.is_file() and path.suffix != ".pyc"
    ]
    return Files(of_the_theme + ours)
