"""The disk cache, as whole processes meet it. tests/cache has the faults that need staging."""

import os
import shutil
import signal
import time

import numpy as np
import pytest

RUN = "run own.json own x=x.npy"


@pytest.fixture
def kiln(cold_kiln):
    cold_kiln.save(x=np.int32([1, 2, 3]))
    cold_kiln.write_map("y = 2 * x")
    return cold_kiln


def check_run(kiln, compiles, warnings=0, factor=2, **env):
    result = kiln(RUN, **env)
    assert result.values() == [factor, 2 * factor, 3 * factor]
    assert (result.compiles, result.warnings) == (compiles, warnings), result.err


def use_compiler_script(kiln, prologue):
    script = kiln.folder / "compiler"
    script.write_text(f'#!/bin/sh\n{prologue}\nexec g++ "$@"\n')
    script.chmod(0o755)
    kiln.env |= {"KILN_CXX": str(script), "KILN_DEVICE": "cpu"}


def test_a_second_process_and_a_new_size_compile_nothing(kiln):
    check_run(kiln, compiles=1)
    check_run(kiln, compiles=0)
    assert kiln("run own.json own x=int32[7]").compiles == 0


def test_32_cold_processes_compile_each_variant_once(kiln):
    kiln.write_map("y = 3 * x", file="other.json")
    commands = [RUN, RUN.replace("own.json", "other.json")] * 16
    results = [kiln.finish(process) for process in [kiln.start(command) for command in commands]]
    assert [result.values() for result in results] == [[2, 4, 6], [3, 6, 9]] * 16
    assert sum(result.compiles for result in results) == 2
    assert sum(result.warnings for result in results) == 0


def test_killing_the_process_that_compiles_holds_up_nobody(kiln):
    use_compiler_script(
        kiln, '[ -z "$STALL" ] || { echo $$ >pid.new; mv pid.new pid; exec sleep 60; }'
    )
    stalled = kiln.start(RUN, STALL="yes", TMPDIR=str(kiln.folder))
    while not (kiln.folder / "pid").exists():
        assert stalled.poll() is None
        time.sleep(0.01)
    waiters = [kiln.start(RUN) for _ in range(3)]
    stalled.kill()
    try:
        results = [kiln.finish(waiter) for waiter in waiters]
    finally:
        os.kill(int((kiln.folder / "pid").read_text()), signal.SIGKILL)
        kiln.finish(stalled, -signal.SIGKILL)
    assert [result.values() for result in results] == [[2, 4, 6]] * 3
    # Had they run out of patience, each would have compiled.
    assert sum(result.compiles for result in results) == 1


DAMAGES = {
    "truncated": lambda file: file[:-100],
    "bit-flipped": lambda file: file[:2000] + bytes([file[2000] ^ 4]) + file[2001:],
    "empty": lambda file: b"",
    "foreign": lambda file: b"\x7fELF",
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_costs_one_compile_and_one_warning(kiln, damage):
    check_run(kiln, compiles=1)
    [entry] = kiln.entries()
    entry.write_bytes(DAMAGES[damage](entry.read_bytes()))
    assert [row["path"] for row in kiln("cache verify --json", status=1).json()] == [str(entry)]
    check_run(kiln, compiles=1, warnings=1)
    check_run(kiln, compiles=0)
    assert kiln("cache verify").out == "1 sound, 0 damaged\n"


def test_another_kernels_entry_is_never_run(kiln):
    check_run(kiln, compiles=1)
    [doubling] = kiln.entries()
    kiln.write_map("y = 3 * x")
    check_run(kiln, compiles=1, factor=3)
    [tripling] = set(kiln.entries()) - {doubling}
    shutil.copy(doubling, tripling)
    assert "another key" in kiln("cache verify", status=1).out
    check_run(kiln, compiles=1, warnings=1, factor=3)


def test_no_home_costs_one_warning(kiln):
    for home in ("", str(kiln.folder / "x.npy")):
        check_run(kiln, 1, warnings=1, KILN_CACHE_DIR="", XDG_CACHE_HOME="", HOME=home)


def test_the_default_folder(kiln):
    check_run(kiln, 1, KILN_CACHE_DIR="", XDG_CACHE_HOME="", HOME=str(kiln.folder))
    check_run(kiln, 0, KILN_CACHE_DIR="", XDG_CACHE_HOME=str(kiln.folder / ".cache"), HOME="")
    check_run(kiln, 0, KILN_CACHE_DIR=".cache/kiln")


@pytest.mark.parametrize("mode", [0o770, 0o1777])
def test_a_folder_that_others_can_write_is_not_loaded_from(kiln, mode):
    check_run(kiln, compiles=1)
    kiln.cache.chmod(mode)
    check_run(kiln, compiles=1, warnings=1)
    assert "chmod go-w" in kiln("doctor", status=1).out


def write_files(kiln, files):
    for name, text in files.items():
        (kiln.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (kiln.folder / name).write_text(text)


def test_a_changed_or_shadowed_header_at_any_depth_is_seen(kiln):
    kiln.write_map("y = K * x", preamble='#include "a.h"', options=["-Ifirst", "-I", "second"])
    write_files(kiln, {"second/a.h": '#include "sub/b.h"', "second/sub/b.h": "#include <c.h>"})
    for factor, path in [(2, "second/c.h"), (3, "second/c.h"), (4, "first/c.h")]:
        write_files(kiln, {path: f"#define K {factor}"})
        check_run(kiln, compiles=1, factor=factor)
        check_run(kiln, compiles=0, factor=factor)


def test_one_name_for_two_headers_and_two_names_for_one(kiln):
    preamble = ['#include "a/top.h"', f'#include "{kiln.folder}/inc/b/top.h"']
    kiln.write_map("y = A * B * once * x", preamble=preamble, options=["-Iinc"])
    top = '#include "value.h"\n#include "../once.h"\n'
    headers = {
        "inc/a/top.h": top,
        "inc/b/top.h": top,
        "inc/a/value.h": "\ufeff#define A 2\r\n",
        "inc/b/value.h": "#define B 3",
        "inc/once.h": '#pragma once\n#include "once.h"\nconstexpr int once = 5;',
    }
    write_files(kiln, headers)
    check_run(kiln, compiles=1, factor=30)
    assert ".entry" in kiln("inspect own.json own --arch sm_90 --show ptx").out
    write_files(kiln, {"inc/b/value.h": "\nnonsense"})
    kiln.fails("inspect own.json own --arch sm_90", "b/value.h(2)")


def test_a_computed_include_is_never_cached(kiln):
    kiln.write_map("y = K * x", preamble="#include NAME", options=["-I.", '-DNAME="k.h"'])
    for factor in (2, 3):
        write_files(kiln, {"k.h": f"#define K {factor}"})
        check_run(kiln, compiles=1, factor=factor)
    assert kiln.entries() == []


def test_a_changed_option_is_seen(kiln):
    for factor in (2, 3):
        kiln.write_map("y = K * x", options=[f"-DK={factor}"])
        check_run(kiln, compiles=1, factor=factor)


def test_each_target_has_its_own_code(kiln):
    for arch in ("sm_80", "sm_90", "sm_80"):
        assert f".target {arch}" in kiln(f"inspect own.json own --arch {arch} --show ptx").out


def test_a_changed_compiler_is_seen_and_no_compiler_takes_any(kiln):
    kiln.write_map("y = K * x")
    use_compiler_script(kiln, 'set -- -DK=2 "$@"')
    check_run(kiln, compiles=1)
    check_run(kiln, compiles=0, KILN_CXX="absent")
    use_compiler_script(kiln, 'set -- -DK=30 "$@"')
    check_run(kiln, compiles=1, factor=30)


def test_the_cap_holds(kiln):
    check_run(kiln, compiles=1)
    cap = kiln("cache stats --json").json()["size"] * 5 // 2
    for factor, compiles in [(3, 1), (2, 0), (4, 1), (2, 0), (3, 1)]:
        kiln.write_map(f"y = {factor} * x")
        check_run(kiln, compiles, factor=factor, KILN_CACHE_MAX_SIZE=str(cap))
        assert sum(entry.stat().st_size for entry in kiln.entries()) <= cap


@pytest.mark.parametrize("command", ["clear", "prune --max-size 0"])
def test_prune_and_clear_delete_only_kilns_own_files(kiln, command):
    check_run(kiln, compiles=1)
    [entry] = kiln.entries()
    assert kiln("cache list --json").json()[0]["label"].startswith("own ")
    others = ["notes.txt", f"{entry.parent.name}/mine.kiln", f"deep/{entry.name}"]
    others = [f"cache/{name}" for name in others] + [f"elsewhere/{entry.name}"]
    write_files(kiln, dict.fromkeys(others, "mine"))
    link = kiln.cache / ("000" if entry.parent.name != "000" else "001")
    link.symlink_to(kiln.folder / "elsewhere")

    assert kiln(f"cache {command} --json").json()["deleted"] == 1
    assert not entry.exists()
    assert all((kiln.folder / name).exists() for name in others)
    assert kiln("cache stats --json").json()["entries"] == 0


def test_prune_deletes_damaged_entries_and_keeps_sound_ones(kiln):
    check_run(kiln, compiles=1)
    assert kiln("cache prune --json").json()["deleted"] == 0
    kiln.entries()[0].write_bytes(b"")
    assert kiln("cache prune --json").json()["deleted"] == 1
