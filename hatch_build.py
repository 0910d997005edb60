"""Put course.toml into a wheel, beside the rest of the bundled course.

pyproject.toml can say that too, but then an editable install would also get a copy, in a stray `grader` folder.
"""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleManifest(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            build_data["force_include"]["course.toml"] = "grader/bundled/course.toml"
