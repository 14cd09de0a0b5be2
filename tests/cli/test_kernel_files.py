import json

import pytest

KERNEL = {
    "name": "twice",
    "kind": "elementwise",
    "in_params": "T x",
    "out_params": "T y",
    "operation": ["#define TWO 2", "y = TWO * x"],
    "types": {"T": "int32"},
}
TEXT = json.dumps({"kernels": [KERNEL]}, indent=2)


@pytest.mark.parametrize(
    "text",
    [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n"), f"// One.\n{TEXT[0]} /* Two. */ {TEXT[1:]}"],
    ids=["plain", "windows", "comments"],
)
def test_files_as_people_save_them(kiln, text):
    (kiln.folder / "own.json").write_bytes(text.encode())
    assert kiln("run own.json twice x=21 --size 1").values() == [42]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"opration": ""}, "unknown key 'opration'; did you mean 'operation'?"),
        ({"map_expr": ""}, "unknown key 'map_expr'; the choices are"),
        ({"operation": None}, "the key 'operation' is missing"),
        ({"operation": {}}, "key 'operation': expected a string, but found an object"),
        ({"kind": "elementwize"}, "did you mean 'elementwise'?"),
        ({"kind": None}, "the key 'kind' is missing"),
        ({"types": {"T": ["flaot32"]}}, "key 'types': T: 'flaot32' is no dtype; did you mean"),
        ({"types": ["float32"]}, "key 'types': expected an object"),
        ({"types": {"T": "int8", "U": "int8"}}, "key 'types': 'U' is no placeholder"),
        ({"types": None}, "key 'types'"),
        ({"scalars": ["y"]}, "key 'scalars': 'y' is no"),
        ({"ndim": -1}, "key 'ndim'"),
        ({"ndim": {"z": 2}}, "key 'ndim': 'z' is no raw array"),
        ({"in_params": "T"}, "in_params"),
        ({"variants": ["nonsense"]}, "nonsense"),
    ],
)
def test_a_mistake_names_the_file_the_kernel_and_the_key(kiln, change, message):
    kiln.write_kernels(KERNEL | change)
    kiln.fails("precompile own.json --arch sm_90", "own.json: kernel 'twice'", message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not JSON"),
        ('{"kernels": [\n{"name": "a" "kind"', "line 2"),
        ('{"kernals": []}', "did you mean 'kernels'?"),
        ("[]", '{"kernels": ['),
        ('{"kernels": [3]}', "kernel number 1: expected an object"),
        ('{"kernels": [{"name": "a", "name": "b"}]}', "'name' is given twice"),
        (json.dumps({"kernels": [KERNEL, KERNEL]}), "two kernels are named 'twice'"),
    ],
)
def test_a_malformed_file(kiln, text, message):
    (kiln.folder / "own.json").write_text(text)
    kiln.fails("run own.json twice", "own.json", message)
