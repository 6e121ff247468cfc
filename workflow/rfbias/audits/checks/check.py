"""One thing to check."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rfbias.spelling import option


@dataclass(frozen=True)
class Check:
    topic: str
    message: str
    option: str
    """What to add to the command, quoted for a shell."""
    otherwise: str = ""
    """What to add if the message is mistaken."""
    spelt: Callable[[str], str] = str
    """From those options to what the user would type."""

    @property
    def advice(self) -> str:
        if not self.otherwise:
            return self.option and f"Re-run with: {self.spelt(self.option)}"
        if_so = f"If that is so, re-run with {self.spelt(self.option)}. " if self.option else ""
        return f"{if_so}If the rows are independent, re-run with {self.spelt(self.otherwise)}."


def for_each(name: str, values: Iterable[str]) -> str:
    return " ".join(option(name, value) for value in values)
