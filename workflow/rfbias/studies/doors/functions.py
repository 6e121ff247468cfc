"""Load `module:function` or `file.R:function`, call it, and explain what goes wrong in it."""

import inspect
import random
import sysconfig
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rfbias.errors import InputError
from rfbias.storage.keys import PACKAGE, load
from rfbias.storage.user_code import fingerprint, look_in_working_folder, r_file
from rfbias.storage.watching import Watch
from rfbias.validation import unknown_key

# Only a function in R needs it.
lazy from rfbias.studies.doors.r_session import RSession

_LONGEST_MESSAGE = 1000


@dataclass(frozen=True)
class Function:
    reference: str
    arguments: tuple[str, ...]
    """Those that it names."""
    takes_more: bool
    call: Callable[..., Any]
    """Takes a seed for the language's own generators, then the arguments. Raises InputError."""

    def check_settings(self, settings: Mapping[str, Any]) -> None:
        for key in settings:
            if not (self.takes_more or key in self.arguments):
                own = [name for name in self.arguments if name not in ("X", "y", "seed", "threads")]
                raise unknown_key(
                    key, settings[key], own or ["none"], f"setting of {self.reference},"
                )

    def taken(self, **offered: Any) -> dict[str, Any]:
        return {k: v for k, v in offered.items() if self.takes_more or k in self.arguments}


class Doors(ExitStack):
    """One job's functions: it watches the files that they use, and ends their R processes."""

    def __init__(self) -> None:
        super().__init__()
        self.watch = Watch()

    def open(self, reference: str, source: str, files: Sequence[str]) -> Function:
        """`source` is the fingerprint that a user's code had when the run was planned."""
        if source and fingerprint(reference, files)[0] != source:
            raise InputError(f"{reference} was edited or upgraded during this run. Run it again.")
        try:
            return self._in_r(reference) if r_file(reference) else self._in_python(reference)
        except InputError as error:
            raise InputError(f"Loading {reference} {error}") from error

    def _in_r(self, reference: str) -> Function:
        file, _, name = reference.rpartition(":")
        session = self.enter_context(RSession(file, name, self.watch))
        arguments = session.arguments()
        named = tuple(each for each in arguments if each != "...")
        return Function(reference, named, "..." in arguments, session.call)

    def _in_python(self, reference: str) -> Function:
        look_in_working_folder()
        function = self._guarded(lambda: load(reference))
        parameters = self._guarded(lambda: inspect.signature(function)).parameters.values()
        named = tuple(p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL))

        def call(seed: int, /, *arguments: Any, **keywords: Any) -> Any:
            random.seed(seed)
            np.random.seed(seed)
            with chdir(Path.cwd()):  # it may change the working folder
                return self._guarded(lambda: function(*arguments, **keywords))

        return Function(reference, named, any(p.kind == p.VAR_KEYWORD for p in parameters), call)

    def _guarded(self, work: Callable[[], Any]) -> Any:
        try:
            with self.watch.on():
                return work()
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"raised {described(error)}") from error


def described(error: BaseException) -> str:
    """With the first line outside rfbias that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = (str(PACKAGE), "<", sysconfig.get_path("stdlib") + "/importlib")
    own = [frame for frame in frames if not frame.filename.startswith(ours)][:1]
    places = "".join(f" ({Path(f.filename).name}, line {f.lineno})" for f in own)
    return f"{type(error).__name__}{places}: {str(error).strip()[:_LONGEST_MESSAGE]}"
