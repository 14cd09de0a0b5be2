"""Runs the kiln program as users do. KILN_CLI names it; KILN_DEVICE defaults to the CPU device."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
PROGRAM = Path(os.environ.get("KILN_CLI", HERE / "../../build/release/bin/kiln")).resolve()
# A sanitizer reserves terabytes of addresses.
IS_SANITIZED = any(name in PROGRAM.read_bytes() for name in (b"__asan_init", b"__tsan_init"))


class Kiln:
    """The program, in a folder of its own that holds kernels.json."""

    def __init__(self, folder, cache):
        self.folder = folder
        self.memory_cap = None
        self.env = {
            "KILN_DEVICE": "cpu",
            **os.environ,
            "KILN_CACHE_DIR": str(cache),
            "KILN_LOG": "info",
        }
        shutil.copy(HERE / "kernels.json", folder)

    @property
    def cache(self):
        return Path(self.env["KILN_CACHE_DIR"])

    def entries(self):
        return sorted(self.cache.glob("*/*.kiln"))

    def cap_memory(self):
        resource.setrlimit(resource.RLIMIT_AS, (self.memory_cap, self.memory_cap))

    def start(self, command, **env):
        """The command is a list of words, or a string to split at its spaces."""
        return subprocess.Popen(
            [PROGRAM, *(command.split() if isinstance(command, str) else command)],
            preexec_fn=self.cap_memory if self.memory_cap and not IS_SANITIZED else None,
            cwd=self.folder,
            env={**self.env, **env},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )

    @staticmethod
    def finish(process, status=0):
        out, err = process.communicate(timeout=600)
        assert process.returncode == status, err
        return Result(out, err)

    def __call__(self, command, status=0, **env):
        return self.finish(self.start(command, **env), status)

    def fails(self, command, *parts, status=1, **env):
        result = self(command, status, **env)
        assert result.out == ""
        for part in parts:
            assert part in result.err

    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / name, array)

    def load(self, name):
        return np.load(self.folder / f"{name}.npy")

    def write_kernels(self, *kernels, file="own.json"):
        (self.folder / file).write_text(json.dumps({"kernels": kernels}))

    def write_map(self, operation, file="own.json", **keys):
        """Writes the one kernel `own`, from int32 x to int32 y."""
        kernel = {"name": "own", "kind": "elementwise", "operation": operation}
        kernel |= {"in_params": "int32 x", "out_params": "int32 y", **keys}
        self.write_kernels(kernel, file=file)


class Result:
    def __init__(self, out, err):
        self.out = out
        self.err = err
        self.compiles = err.count("kiln: info: compiled")
        self.warnings = err.count("kiln: warning:")

    def json(self):
        return json.loads(self.out)

    def values(self):
        """What `run` printed for its only output."""
        return json.loads(self.out.partition("\n")[2])


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def kiln(tmp_path, shared_cache):
    return Kiln(tmp_path, shared_cache)


@pytest.fixture
def cold_kiln(tmp_path):
    """Starts with no cache."""
    return Kiln(tmp_path, tmp_path / "cache")
