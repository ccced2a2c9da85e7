"""Data in each format, and as people save them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from cookbook import bugs
from cookbook.errors import InputError

ROWS = [[1, 2, 3], [4, 5, 6]]
MATRICES = [
    "Y <- structure(c(1, 4, 2, 5, 3, 6), .Dim = c(2, 3))",
    '"Y" <-\nstructure(c(1, 4, 2, 5, 3, 6), .Dim = as.integer(c(2,\n3)))',
    '`Y` = structure(c(1L, 4L, 2L, 5L, 3L, 6L), dim = 2:3, dimnames = list(c("a", "b"), NULL))',
    "Y <- structure(.Data = c(1, 4, 2, 5, 3, 6), .Dim = c(2, 3))",
    "Y <- matrix(1:6, nrow = 2, byrow = TRUE)",
    "Y <- matrix(c(1, 4, 2, 5, 3, 6), ncol = 3)",
    "Y <- array(c(1, 4, 2, 5, 3, 6), c(2, 3))",
    "list(Y = structure(.Data = c(1, 2, 3, # the first row\n 4, 5, 6), .Dim = c(2, 3)))",
    "list(Y = structure(.Data = c(1.0E+00, 2., +3, 4, 5, .6e1), . Dim = c(2, 3)))",
    "list(Y = structure(c(1, 4, 2, 5, 3, 6), .Dim = c(2L, 3L)))",
    "list(Y = structure(c(1, 4, 2, 5, 3, 6), dim = 2:3))",
    "Y[,1] Y[,2] Y[,3]\n1 2 3\n4 5 6\nEND\n",
    "Y[, 3]\tY[, 1]\tY[, 2] # any order\r\n3\t1\t2\r\n\r\n6\t4\r\n5",
]


@pytest.mark.parametrize("text", MATRICES)
def test_r_fills_by_column_and_winbugs_by_row(text):
    assert bugs.read_data(text)["Y"].tolist() == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "list(Y = structure(c(1, 2, 3, 4, 5, 6), .Dim = c(2, 3)))",
        "data <- list(Y = structure(.Data = c(1, 2, 3, 4, 5, 6), .Dim = c(2, 3)))",
    ],
)
def test_an_order_that_is_in_doubt_is_not_guessed(text):
    with pytest.raises(
        InputError, match=r"line 1, Y: WinBUGS would fill .* by row and R by column"
    ):
        bugs.read_data(text)


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=4, max_side=3),
        elements=st.floats(allow_infinity=False),
    )
)
def test_any_array_comes_back_from_each_format(x):
    def numbers(values, gap=", "):
        return gap.join(map(repr, values.tolist())).replace("nan", "NA")

    head = " ".join(
        f"x[,{','.join(str(k + 1) for k in place)}]" for place in np.ndindex(x.shape[1:])
    )
    for text in [
        f"x <- structure(c({numbers(x.ravel('F'))}), .Dim = c{x.shape})",
        f"list(x = structure(.Data = c({numbers(x.ravel())}), .Dim = c{x.shape}))",
        "\n".join([head, *(numbers(row.ravel(), " ") for row in x), "END"]),
    ]:
        np.testing.assert_array_equal(bugs.read_data(text)["x"], x)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_or_a_word_processor(encoding, tmp_path):
    text = "# Größe\r\nlist(n\xa0= 2, m = \u20131)\r\n\r\nx[] y[]\r\n1 NA\r\n\u20132 4\r\nEND\r\n"
    (tmp_path / "data.txt").write_bytes(text.encode(encoding))
    found = {name: x.tolist() for name, x in bugs.read_data(tmp_path / "data.txt").items()}
    np.testing.assert_equal(found, {"n": 2, "m": -1, "x": [1, -2], "y": [np.nan, 4]})


def test_frames_dicts_and_files_combine():
    frame = pd.DataFrame(
        {"Y[,1]": [1, 4], "Y[,2]": [2, 5], "Y[,3]": pd.array([3, None]), "id": ["a", "b"]}
    )
    rest = {"Y": np.ma.masked_less(ROWS, 6), "flag": [True, None]}
    data = bugs.read_data(frame, rest, 'n <- 2; ".RNG.name" <- "base::Wichmann-Hill"')
    assert data["Y"].tolist() == ROWS
    np.testing.assert_equal(data["flag"], [1, np.nan])
    assert bugs.model("model { for (i in 1:n) { Y[i, 1] ~ dexp(1) } }", data).observed_RVs
    with pytest.raises(InputError, match="id in the data is not numbers"):
        bugs.translate("model { x ~ dnorm(id[1], 1) }", data)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("list(x = c(1, 2,, 3))", "line 1: did not expect ','"),
        ("list(n = 2,\n x = c(1 2))", "line 2: did not expect '2'"),
        ("list(n = 2,\n x = c(1, 2)\n", r"line 1: this \( is never closed"),
        ("x <- c(1, 2)\nx <- 3", "x is given twice"),
        ("list(x = 1) list(x = 2)", "give x twice"),
        ("x <- c('a', 'b')", "line 1, x: 'a' is not a number"),
        ("x <- system('ls')", r"system\(\) cannot be read"),
        ("x <- rep(1:2, each = 2)", r"this use of rep\(\) cannot be read"),
        (
            "x <- structure(c(1, 2, 3), .Dim = c(2, 2))",
            "its 3 values do not fill an array of 2 by 2",
        ),
        ("x[] y[]\n1 2\n3\n4 5\nEND", "line 3: this row does not have one value for each of the 2"),
        ("x[] y[]\n1 2\n3 1,5\nEND", "line 3: '1,5' is not a number"),
        ("x[] x[]\n1 2\nEND", r"the column x\[\] is given twice"),
        ("x <- 1:1e12", "the limit is"),
        ("x <- array(0, c(1e5, 1e5))", "the limit is"),
        ("x[,999999999]\n1\nEND", "the limit is"),
        ("x <- " + "c(" * 5000, "nested too deeply"),
        ("# nothing\n", "no values"),
    ],
)
def test_a_slip_is_named(text, message):
    with pytest.raises(InputError, match=message):
        bugs.read_data(text)


WORDS = "list( c( structure( matrix( rep( array( ) ) , , = <- x y .Data .Dim dim NA 1 2L 3:1 -0.5"
WORDS += " 'a' \n x[] y[,2] END"


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from(MATRICES),
    st.integers(0, 99),
    st.integers(0, 6),
    st.lists(st.sampled_from(WORDS.split(" ")) | st.text(max_size=2), max_size=3),
)
def test_damaged_data_are_read_or_refused(text, start, length, words):
    start %= len(text)
    try:
        data = bugs.read_data(f"{text[:start]}{''.join(words)}{text[start + length :]}\n")
    except InputError:
        return
    assert all(x.dtype == float for x in data.values())
