"""Files as NumPy saves them come back from a copying kernel unchanged."""

import io

import ml_dtypes
import numpy as np
import pytest

COPY = "run kernels.json same x=x.npy --out y=y.npy"
DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def check_copy(kiln, x):
    kiln(COPY)
    y = kiln.load("y")
    assert (y.dtype, y.shape) == (x.dtype.newbyteorder("="), x.shape)
    assert np.array_equal(y, x)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_in_both_byte_orders(kiln, dtype):
    values = np.arange(6).reshape(2, 3) * (1 - 2j if dtype[0] == "c" else 21)
    for order in "<>":
        x = values.astype(order + dtype)
        kiln.save(x=x)
        check_copy(kiln, x)


def test_bfloat16(kiln):
    x = np.array([1.5, -3e30], ml_dtypes.bfloat16)
    kiln.save(x=x)
    kiln(COPY)
    assert (kiln.folder / "y.npy").read_bytes() == (kiln.folder / "x.npy").read_bytes()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (5,), (2, 3, 4)])
def test_every_version_order_and_shape(kiln, version, order, shape):
    x = np.array(np.arange(np.prod(shape), dtype=">i2").reshape(shape) + 7, ">i2", order=order)
    with open(kiln.folder / "x.npy", "wb") as file:
        np.lib.format.write_array(file, x, version)
    check_copy(kiln, x)


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


GOOD = saved(np.arange(100, dtype=np.int16))
BAD_FILES = {
    "it is empty": b"",
    "not a .npy file": b"1,2,3\n",
    "cut short within its header": GOOD[:40],
    "needs 200 bytes of data, and it has 199": GOOD[:-1],
    "needs 1999999999998 bytes": GOOD.replace(b"(100,), }         ", b"(999999999999,), }"),
    "header is damaged": GOOD.replace(b"'shape'", b"'shope'"),
    "is damaged": GOOD.replace(b"'descr': '<i2'", b"'shape': (1, )"),
    "version 9": GOOD[:6] + b"\x09" + GOOD[7:],
    ".npz archive": saved(np.arange(3), np.savez),
    "structured": saved(np.zeros(2, "i4,f4")),
    "dtype '<U1'": saved(np.array(["a"])),
    "dtype '|O'": saved(np.array([None])),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(kiln, cause):
    (kiln.folder / "x.npy").write_bytes(BAD_FILES[cause])
    kiln.fails(COPY, "x.npy", cause)


def test_an_absent_file_and_a_folder(kiln):
    kiln.fails(COPY, "x.npy", "No such file")
    (kiln.folder / "x.npy").mkdir()
    kiln.fails(COPY, "x.npy", "folder")
