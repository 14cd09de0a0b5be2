import os
import subprocess
import sys
import textwrap

import pytest

import kiln

# JAX would otherwise take most of the GPU's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the tests out of the user's cache. Kiln reads the variable on first use."""
    os.environ["KILN_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def gpu():
    if not kiln.device_info().is_gpu:
        pytest.skip("needs a GPU")


@pytest.fixture
def cpu_device():
    if kiln.device_info().is_gpu:
        pytest.skip("needs the CPU device")


@pytest.fixture
def run_python(tmp_path):
    """Runs a program in a new process and an empty folder, and returns what it printed."""

    def run(program, **variables):
        package_parent = os.path.dirname(os.path.dirname(os.path.abspath(kiln.__file__)))
        path = os.pathsep.join([package_parent, *sys.path[1:]])
        result = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(program)],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": path, **variables},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run
