"""Print the lowest versions that pyproject.toml allows users, as constraints for an installer."""

import tomllib
from pathlib import Path

DEVELOPMENT = ("test", "lint")


def main() -> None:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [names for extra, names in project["optional-dependencies"].items() if extra not in DEVELOPMENT]
    for requirements in [project["dependencies"], *extras]:
        for requirement in requirements:
            name, floor = requirement.split(">=", 1)
            print(f"{name.partition('[')[0]}=={floor}")


if __name__ == "__main__":
    main()
