"""Finds a program on PATH, or fetches conda-forge's build of it once."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from tallydesk.embedded.locks import locked
from tallydesk.embedded.progress import brief, say
from tallydesk_schemas.errors import SetupError


@dataclass(frozen=True)
class Program:
    command: str
    spec: str  # A conda match spec.
    alternative: str = ""  # What else a user can do when it cannot be fetched.


REDIS = Program("redis-server", "redis-server >=7.2,<9", "set TALLYDESK_REDIS_URL")
OLLAMA = Program("ollama", "ollama ==0.24.0 cpu*", "set OPENAI_API_KEY or OPENAI_BASE_URL")


def find_program(program: Program, cache: Path) -> Path:
    found = shutil.which(program.command)
    return Path(found).absolute() if found else fetch_program(program, cache)


def fetch_program(program: Program, cache: Path) -> Path:
    """The conda-forge build, whatever is on PATH. Its companions are in the same folder."""
    name = re.sub(r"[^\w.]+", "-", program.spec).strip("-")
    prefix = cache / "programs" / name
    executable = prefix / "bin" / program.command
    # A conda prefix has its own path written into it, so it is built in place and marked last.
    complete = prefix / ".complete"
    if _installed(complete, executable):
        return executable
    waiting = f"Waiting for another process to download {program.command}."
    with locked(prefix.with_name(f"{name}.lock"), waiting=waiting):
        if _installed(complete, executable):
            return executable
        from tallydesk.embedded.conda import install_package

        downloads = prefix.with_name(f"{name}.downloads")
        shutil.rmtree(prefix, ignore_errors=True)
        try:
            install_package(program.spec, prefix, downloads)
            executable.stat()
            complete.touch()
        except Exception as error:  # py-rattler's errors share no base class.
            otherwise = f", or {program.alternative}" if program.alternative else ""
            raise SetupError(
                f"Cannot fetch {program.command} from conda-forge: {brief(error)}. "
                f"Check the network and try again, or put {program.command} on PATH{otherwise}."
            ) from None
        shutil.rmtree(downloads, ignore_errors=True)
        say(f"Installed {program.command}.")
    return executable


def _installed(complete: Path, executable: Path) -> bool:
    try:
        return complete.exists() and executable.exists()
    except PermissionError:
        return False
