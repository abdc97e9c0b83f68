"""A policy's files as they were when a command first knew of them, which is how every run sees them.

The files that its source imports or names are taken when the command starts. Any other is taken when a run
turns out to have read it.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from bridge.runs import source
from bridge.runs.userfiles import is_users, relative, users_path
from policies import plugins
from scenarios.errors import RunError

LARGEST = 64 << 20
"""Bytes. Of a larger file only the digest is kept, so a run can notice a change but not undo it."""

FOLDER = "folder"
"""What stands for the digest of a folder."""

CHANGING = "changing"
"""What stands for the digest of a file of which one run saw two versions."""


@dataclass(frozen=True)
class File:
    digest: str
    origin: str  # a digest of its absolute path, by which a policy may ask for it on another machine
    content: bytes | None = None


@dataclass
class Reads:
    """What one run of a policy took from outside its scenario and settings."""

    files: dict[str, str | None] = field(default_factory=dict)  # digests; None if it was not there
    written: list[str] = field(default_factory=list)
    reads_back: bool = False  # what it wrote, at a place where another run might write too
    variables: list[str] = field(default_factory=list)  # of the environment
    environment: str = ""  # one digest of their values
    libraries: dict[str, str] = field(default_factory=dict)  # versions
    complete: bool = True  # False if it may have read more, as through a subprocess or compiled code


@dataclass
class Snapshot:
    """Files go by their path from `folder`."""

    folder: Path = field(default_factory=Path.cwd)
    roots: list[str] = field(default_factory=list)  # the folders that the policy imports from, in order
    package: str = ""  # where it lies, if it is installed
    files: dict[str, File] = field(default_factory=dict)
    needed: set[str] = field(default_factory=set)  # those that it is known to read
    written: set[str] = field(default_factory=set)  # by the policy, so too late to be taken
    _seen: dict[str, str | None] = field(default_factory=dict)  # by the runs that count

    @classmethod
    def of(cls, spec: str) -> Self:
        """Of `FILE.py:NAME`, `MODULE:NAME` or an entry point."""
        snapshot = cls(roots=import_roots(spec), package=plugins.installed_at(spec))
        folder, module = snapshot.folder, plugins.split(spec)[0]
        roots = [folder / root for root in snapshot.roots]
        if file := plugins.source_file(spec):
            waiting = [folder / file]
        else:
            roots += [Path(snapshot.package).parent] if snapshot.package else []
            waiting = [path for root in roots for path in source.module_files(root, module.split("."))]
        texts: set[str] = set()
        while waiting:
            name = relative(path := waiting.pop(), folder)
            if (
                name not in snapshot.files
                and snapshot._is_small_file(path)
                and (taken := snapshot.take(name))
            ):
                snapshot.needed.add(name)
                nodes = source.parse(taken.content or b"")
                waiting += source.imported_files(nodes, path, roots)
                texts |= source.texts(nodes)
        snapshot.take_named(texts)
        return snapshot

    def take(self, name: str) -> File | None:
        """The file as it was first taken, or else as it is now. None if it is not there."""
        if name not in self.files and name not in self.written:
            path = os.path.abspath(self.folder / name)
            try:
                if os.path.isfile(path) and os.path.getsize(path) <= LARGEST:
                    content = Path(path).read_bytes()
                    self.files[name] = File(hashlib.sha256(content).hexdigest(), origin_of(path), content)
                elif digest := digest_on_disk(path):
                    self.files[name] = File(digest, origin_of(path))
            except OSError:
                return None
        return self.files.get(name)

    def take_named(self, texts: Iterable[str]) -> None:
        """Take the files that these texts name, in the policy's folders or in one that another text names."""
        names = [text for text in texts if 0 < len(text) < 260 and "\0" not in text]
        folders = {self.folder, *(self.folder / root for root in self.roots[:1])}
        folders |= {folder / name for folder in folders for name in names if os.path.isdir(folder / name)}
        for path in {folder / name for folder in folders for name in names}:
            if self._is_small_file(path):
                self.take(relative(path, self.folder))

    def for_one_run(self) -> Self:
        """A copy that stays as it is while this one grows."""
        return replace(self, files=dict(self.files), needed=set(self.needed), written=set(), _seen={})

    def agrees_with(self, reads: Reads) -> bool:
        """Whether a run would find every file as an earlier run did. If so, they count as read."""
        if any(self._digest(name) != digest for name, digest in reads.files.items()):
            return False
        self._count(reads.files)
        return True

    def absorb(self, reads: Reads, given: "Snapshot") -> bool:
        """Take in what a run read, which had `given`. Returns False if it must run again, with more files."""
        self.written.update(reads.written)
        found = {name: digest for name, digest in reads.files.items() if name not in self.written}
        lacked = {
            name
            for name, digest in found.items()
            if self._digest(name) not in (digest, None) and name not in given.needed and self._can_give(name)
        }
        if lacked:
            self.needed |= lacked
            return False
        for name, digest in found.items():
            held = given.files[name].digest if name in given.needed & given.files.keys() else digest
            if digest == CHANGING or self._seen.get(name, held) != digest:
                raise RunError(f"{name} has changed since the command started, and this run saw the change")
        self._count(reads.files)
        if not reads.complete:  # compiled code may have read those that the source names
            self.needed |= self.files.keys() - self.written
        return True

    def used(self) -> dict[str, File]:
        """The files that decide the policy's results."""
        known = sorted(self.needed & self.files.keys())
        return {name: self.files[name] for name in known if self.files[name].digest != FOLDER}

    def local(self, name: str, scratch: Path) -> Path:
        """A path that holds the file as it was taken: its own if it is unchanged, or else a copy."""
        file = self.files[name]
        if digest_on_disk(name) == file.digest or file.content is None:
            return Path(name)
        (path := scratch / file.digest[:16] / Path(name).name).parent.mkdir(exist_ok=True)
        path.write_bytes(file.content)
        return path

    def _count(self, found: Mapping[str, str | None]) -> None:
        self._seen |= found
        self.needed |= {name for name, digest in found.items() if digest and self._digest(name) == digest}

    def _digest(self, name: str) -> str | None:
        return file.digest if (file := self.take(name)) else None

    def _can_give(self, name: str) -> bool:
        """A file that has gone since it was taken, and that no run has read, stays gone."""
        file = self.files[name]
        return (file.content is not None or file.digest == FOLDER) and os.path.exists(self.folder / name)

    def _is_small_file(self, path: Path) -> bool:
        mine = is_users(os.path.abspath(path), self.package)
        return mine and os.path.isfile(path) and os.path.getsize(path) <= LARGEST


def import_roots(spec: str | None = None) -> list[str]:
    """The policy's own folder, the user's part of the import path, and the working folder."""
    file = plugins.source_file(spec) if spec else None
    own = [str(file.parent)] if file else []
    return list(dict.fromkeys(relative(folder, Path.cwd()) for folder in [*own, *users_path(), ""]))


def origin_of(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def digest_on_disk(path: str) -> str | None:
    if os.path.isdir(path):
        return FOLDER
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return None


def environment_digest(names: Iterable[str], environment: Mapping[str, str]) -> str:
    return hashlib.sha256(ascii([environment.get(name) for name in names]).encode()).hexdigest()
