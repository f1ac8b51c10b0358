"""Builds the C++ library with make, and puts it in the wheel."""

import platform
import subprocess
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LibraryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        subprocess.run(["make", "wheel-files", f"WHEEL_FILES={self._folder.name}"], cwd=self.root, check=True)
        build_data["force_include"][self._folder.name] = "timbre"
        build_data.update(pure_python=False, tag=f"py3-none-manylinux_2_28_{platform.machine()}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
