"""Which files of a folder rfbias wrote, and for which job. It changes no others."""

import json
import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rfbias.errors import InputError
from rfbias.phrases import listed
from rfbias.storage.files import write
from rfbias.storage.keys import HASH, file_digest

_LEDGER = "provenance/rfbias.json"
_SET_ASIDE = "provenance/0.1.0"


@dataclass(frozen=True)
class Owner:
    """What results are of: a table and its target or, with all left empty, a study."""

    file: str = ""
    target: str = ""
    sheet: str = ""
    checksum: str = ""
    place: str = ""
    """A hash of the way from the results to the table. Unknown in a folder of 0.1.0."""

    def continues(self, earlier: Owner) -> bool:
        """A table stays the same one when it is edited, or when it is moved."""
        in_place = self.place == earlier.place if earlier.place else self.file == earlier.file
        same_question = (self.target, self.sheet) == (earlier.target, earlier.sheet)
        return same_question and (in_place or self.checksum == earlier.checksum)

    def __str__(self) -> str:
        return f"an audit of {self.file} for {self.target!r}" if self.file else "a study"


@dataclass
class Ledger:
    folder: Path
    owner: Owner | None
    files: dict[str, dict[str, Any]]
    """By name: the step that wrote it, and the fingerprints that it may have."""

    @classmethod
    def of(cls, folder: Path) -> Ledger:
        try:
            stored = json.loads((folder / _LEDGER).read_bytes())
            return cls(folder, Owner(**stored["owner"]), stored["files"])
        except FileNotFoundError, NotADirectoryError, ValueError:
            return cls._of_first_release(folder)

    @classmethod
    def _of_first_release(cls, folder: Path) -> Ledger:
        """0.1.0 listed each step's files, and kept their sizes in the step's marker."""
        owner, files = None, {}
        for step in ("tables", "report"):
            listing, sizes = folder / "provenance" / f"{step}.files", {}
            for marker in listing.parent.glob(f"{step}-{HASH}.json"):
                record = json.loads(marker.read_bytes())
                given, sizes = record["settings"], record["bytes"]
                keys = ("file", "target", "sheet", "sha256") if "sha256" in given else ()
                owner = Owner(*(given[key] for key in keys))
            for name in listing.read_text().splitlines() if listing.exists() else []:
                known = {"bytes": sizes[name]} if name in sizes else {}
                files[name] = {"step": step, "fingerprints": [known]}
        return cls(folder, owner, files)

    def is_ours(self, name: str) -> bool:
        """Exactly as rfbias left it. It writes whole files, so any other content is the user's."""
        path = self.folder / name
        if name not in self.files or path.is_symlink() or not path.is_file():
            return False
        # By name, since `figures` may be a link to a folder elsewhere.
        if Path(name).is_absolute() or ".." in Path(name).parts:
            return False
        found = fingerprint(path)
        return any(
            all(known.get(key, value) == value for key, value in found.items())
            for known in self.files[name]["fingerprints"]
        )

    def is_foreign(self, name: str) -> bool:
        return os.path.lexists(self.folder / name) and not self.is_ours(name)

    def check(self, owner: Owner, names: list[str], overwrite: bool) -> None:
        """Refuse to write these files if that would lose something."""
        elsewhere = "choose another " + ("--out" if owner.file else "name")
        if self.owner and not owner.continues(self.owner) and not overwrite:
            option = "--overwrite" if owner.file else "--config overwrite=true"
            raise InputError(
                f"{self.folder} holds the results of {self.owner}. "
                f"Replace them with {option}, or {elsewhere}."
            )
        for parent in {(self.folder / name).parent for name in names}:
            if os.path.lexists(parent) and not parent.is_dir():
                raise InputError(f"{parent} is not a folder. Move that away, or {elsewhere}.")
        if foreign := [name for name in names if self.is_foreign(name)]:
            raise InputError(
                f"The results would replace {listed(foreign)} in {self.folder}, which rfbias did "
                f"not write, or which changed since. Move that away, or {elsewhere}."
            )

    def replace(self, owner: Owner, step: str, drafts: dict[str, Path]) -> None:
        """Put a step's drafts in place of its earlier files, or of all those of another job."""
        is_another = not (self.owner and owner.continues(self.owner))
        for marker in self.folder.glob(f"provenance/*-{HASH}.json"):
            if marker.name.startswith(("tables-", "report-") if is_another else f"{step}-"):
                marker.unlink()
        for name, entry in list(self.files.items()):
            if name in drafts or is_another or entry["step"] == step:
                self._clear_away(name, is_replaced=name in drafts)
        # Both the old and the new content count, as a kill may come between two renames.
        for name, draft in drafts.items():
            present = [path for path in (self.folder / name, draft) if path.exists()]
            self.files[name] = {"step": step, "fingerprints": list(map(fingerprint, present))}
        write(self.folder / _LEDGER, json.dumps({"owner": asdict(owner), "files": self.files}))
        for name, draft in drafts.items():
            draft.replace(self.folder / name)

    def _clear_away(self, name: str, is_replaced: bool) -> None:
        if self.is_ours(name):
            if "sha256" not in self.files[name]["fingerprints"][0]:
                # With no checksum to go by, an edit of the same size cannot be ruled out.
                (copy := self.folder / _SET_ASIDE / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.folder / name, copy)
            if not is_replaced:
                (self.folder / name).unlink()
        del self.files[name]


def fingerprint(path: Path) -> dict[str, Any]:
    return {"bytes": path.stat().st_size, "sha256": file_digest(path)}
