"""Compiles the scan's inner loops as the package is built. With no compiler, the build goes on without them."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension
from setuptools.command.build_ext import build_ext


class CompileLoops(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory()
        extension = Extension("curate.text._loops", ["curate/text/_loops.c"], optional=True)
        command = build_ext(Distribution({"ext_modules": [extension]}))
        command.build_temp, command.force = self._scratch.name, True
        command.build_lib = self.root if version == "editable" else self._scratch.name
        command.ensure_finalized()
        command.run()
        built = Path(command.get_ext_fullpath(extension.name))
        if version != "editable" and built.exists():
            build_data["force_include"][str(built)] = f"curate/text/{built.name}"
            build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
