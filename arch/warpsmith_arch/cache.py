"""Where built things are kept, and how they are named after their content."""

import hashlib
import os
from pathlib import Path

import platformdirs


def cache_folder(*parts: str) -> Path:
    """A folder under `WARPSMITH_CACHE`, or under the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("WARPSMITH_CACHE") or platformdirs.user_cache_dir("warpsmith"), *parts)


def content_key(*contents: str | bytes) -> str:
    digest = hashlib.sha256()
    for content in contents:
        digest.update(hashlib.sha256(content.encode() if isinstance(content, str) else content).digest())
    return digest.hexdigest()[:24]


def source_key(*folders: Path) -> str:
    """Changes whenever a Python file under the folders does."""
    return content_key(*(path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py"))))
