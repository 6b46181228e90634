"""Commands that are printed for the user to paste."""

import shlex
import shutil
import sys
from pathlib import Path


def command_line(*arguments: str, config: Path | None = None) -> str:
    """`config` is a settings file for this one command, in place of the user's tasklake.toml."""
    variable = f"TASKLAKE_CONFIG={shlex.quote(str(config))} " if config else ""
    return variable + shlex.join([*_program(), *arguments])


def _program() -> list[str]:
    """After `make demo`, tasklake is in an environment that is not on the PATH."""
    if shutil.which("tasklake"):
        return ["tasklake"]
    return [sys.argv[0]] if Path(sys.argv[0]).name == "tasklake" else [sys.executable, "-m", "tasklake"]
