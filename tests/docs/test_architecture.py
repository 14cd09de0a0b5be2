"""The modules depend on each other only as docs/architecture.md says."""

import re

import pytest

from manual import ROOT

PUBLIC_API = ("core/include/", "engine/include/")

# The files of Kiln's that each part may include beside its own. A file belongs to the longest part.
MAY_INCLUDE = {
    "core/include/": (),
    "core/": (),
    "codegen/": ("core/",),
    "cache/": ("core/",),
    "runtime/": ("core/",),
    "engine/": ("core/", "codegen/", "cache/", "runtime/"),
    "engine/include/": PUBLIC_API,
    "engine/dlpack.hpp": PUBLIC_API,  # Shared by the two bindings.
    "engine/c_api/": (*PUBLIC_API, "engine/dlpack.hpp", "core/fail.hpp"),  # Throws a kiln::Error.
    "engine/python/": (*PUBLIC_API, "engine/dlpack.hpp"),
    "tools/": PUBLIC_API,
    # It times the disk store by itself, which the public API cannot.
    "tools/cache_bench/": (*PUBLIC_API, "cache/", "tests/support/temporary_folder.hpp"),
    "examples/": PUBLIC_API,
}


def sources(*parts):
    """The text of each file, by its path. Those in a `device` folder are for kernels."""
    paths = (path.relative_to(ROOT) for part in parts for path in (ROOT / part).rglob("*"))
    found = {
        str(path): (ROOT / path).read_text()
        for path in paths
        if path.suffix in {".c", ".cpp", ".h", ".hpp"} and "device" not in path.parts
    }
    assert found
    return found


def includes(*parts):
    for source, text in sources(*parts).items():
        for header in re.findall(r'^ *# *include *[<"](.+?)[>"]', text, re.M):
            yield source, header


def path_in_kiln(source, header):
    """None for a header of another library."""
    folders = [(ROOT / source).parent, ROOT, *(ROOT / folder for folder in PUBLIC_API)]
    paths = ((folder / header).resolve() for folder in folders)
    return next((str(path.relative_to(ROOT)) for path in paths if path.is_file()), None)


def libraries(*parts):
    """Each include of a header that is neither Kiln's nor the C++ standard library's."""
    return {
        (source, header)
        for source, header in includes(*parts)
        if "." in header and not path_in_kiln(source, header)
    }


def test_modules_include_only_what_they_may():
    for source, header in includes(*MAY_INCLUDE):
        part = max(filter(source.startswith, MAY_INCLUDE), key=len)
        if path := path_in_kiln(source, header):
            assert path.startswith((part, *MAY_INCLUDE[part])), f"{source} includes {header}"


def test_public_headers_need_no_other_library():
    assert libraries(*PUBLIC_API) == {
        ("engine/include/kiln/kiln.h", "stddef.h"),
        ("engine/include/kiln/kiln.h", "stdint.h"),
        ("engine/include/kiln/mpi.hpp", "mpi.h"),
    }


def test_only_the_cuda_runtime_knows_cuda():
    for source, header in libraries("core", "codegen", "cache", "runtime", "engine", "tools/cli"):
        if header.startswith(("cuda", "nvrtc")):
            assert source.startswith("runtime/cuda/"), f"{source} includes {header}"


@pytest.mark.parametrize("module", ["core", "codegen"])
def test_pure_modules_do_no_io(module):
    assert not [each for each in libraries(module) if not each[1].startswith("fmt/")]
    io = r"<(?:cstdio|filesystem|fstream|iostream|fmt/os\.h)>|\b(?:fmt::print|getenv)\("
    assert not [source for source, text in sources(module).items() if re.search(io, text)]
