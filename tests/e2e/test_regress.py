"""`regress` against certified values, exact arithmetic, numpy and scipy."""

import csv
import re
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

SOLVERS = ["auto", "qr", "normal", "svd"]


def table(x, y):
    names = [f"x{j + 1}" for j in range(x.shape[1])]
    rows = np.column_stack([x, y]).tolist()
    return ",".join([*names, "y"]) + "\n" + "".join(",".join(map(repr, r)) + "\n" for r in rows)


def fit(rankfold, x, y, *flags):
    return rankfold.json("regress", "-", "--target", "y", *flags, stdin=table(x, y))


def problem(seed, rows=200, columns=4):
    """Columns of unlike scales, and noise with heavy tails."""
    random = np.random.default_rng(seed)
    scales = 10.0 ** random.integers(-2, 3, columns)
    x = (random.normal(size=(rows, columns)) + 1) * scales
    return x, 3 + x @ (random.normal(size=columns) / scales) + random.standard_t(3, rows)


def with_ones(x):
    return np.column_stack([np.ones(len(x)), x])


def exact_solve(matrix, right):
    rows = [[*row, value] for row, value in zip(matrix, right, strict=True)]
    for k, pivot in enumerate(rows):
        pivot[:] = [value / pivot[k] for value in pivot]
        for row in rows:
            if row is not pivot:
                row[:] = [a - row[k] * b for a, b in zip(row, pivot, strict=True)]
    return np.array([row[-1] for row in rows])


@pytest.mark.parametrize("solver", SOLVERS)
def test_calories(rankfold, data, solver):
    answer = rankfold.json("regress", data / "calories.csv", "--target", "cal", "--solver", solver)
    assert (answer["names"], answer["rank"]) == (["intercept", "gdp"], 2)
    assert answer["coefficients"] == pytest.approx([2894.1643, 142.3451], abs=5e-5)


def test_calories_in_the_infinity_norm(rankfold, data):
    answer = rankfold.json("regress", data / "calories.csv", "--target", "cal", "--norm", "inf")
    assert answer["coefficients"] == pytest.approx([2836.585, 169.2208], abs=5e-4)
    assert answer["residual_norm"] == pytest.approx(442.811, abs=5e-4)


@pytest.mark.parametrize(
    "name",
    ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
    + [f"Wampler{number}" for number in range(1, 6)],
)
def test_nist_certified_values(rankfold, data, name):
    text = (data / "nist" / f"{name}.dat").read_text()
    certified = np.array(re.findall(r"^\s+B(\d+)\s+(\S+)\s+(\S+)\s*$", text, re.M), dtype=float)
    rows = [line.split() for line in text.splitlines()[60:] if line.strip()]
    rankfold.write("set.csv", "".join(",".join(row) + "\n" for row in rows))
    command = ["regress", "set.csv", "--target", 1]
    command += ["--degree", int(certified[-1, 0]) if len(rows[0]) == 2 else 1]
    command += ["--no-intercept"] if certified[0, 0] == 1 else []

    answer = rankfold.json(*command)
    assert_allclose(answer["coefficients"], certified[:, 1], rtol=1e-11)
    exact = not certified[:, 2].any()
    assert_allclose(answer["standard_errors"], certified[:, 2], rtol=1e-8, atol=1e-8 * exact)
    assert answer["r_squared"] == pytest.approx(float(re.findall(r"R-Squared\s+(\S+)", text)[0]))
    if name == "Filip":
        assert "too ill-conditioned" in rankfold.error(*command, "--solver", "normal")
    else:
        normal = rankfold.json(*command, "--solver", "normal")
        assert_allclose(normal["coefficients"], certified[:, 1], rtol=1e-9)


@pytest.mark.parametrize("solver", SOLVERS)
def test_summary_of_a_table_that_spans_several_blocks(rankfold, solver):
    x, y = problem(1, rows=20_500, columns=10)
    y = np.random.default_rng(2).normal(size=len(y)) + 0.01 * y
    design = with_ones(x)
    coefficients, (squares,), _, values = np.linalg.lstsq(design, y)
    degrees = len(y) - 11
    errors = np.sqrt(squares / degrees * np.diag(np.linalg.inv(design.T @ design)))
    unexplained = squares / (len(y) * y.var())
    f_statistic = (1 / unexplained - 1) * degrees / 10
    expected = {
        "coefficients": coefficients,
        "standard_errors": errors,
        "t_values": coefficients / errors,
        "p_values": 2 * stats.t.sf(abs(coefficients / errors), degrees),
        "residual_norm": np.sqrt(squares),
        "r_squared": 1 - unexplained,
        "adjusted_r_squared": 1 - unexplained * (len(y) - 1) / degrees,
        "f_statistic": f_statistic,
        "f_p_value": stats.f.sf(f_statistic, 10, degrees),
        "condition_number": values[0] / values[-1],
    }
    answer = fit(rankfold, x, y, "--solver", solver)
    assert answer["solver"] == solver.replace("auto", "qr")
    for name, value in expected.items():
        assert_allclose(answer[name], value, rtol=1e-7, err_msg=name)


def test_hard_polynomial_matches_exact_arithmetic(rankfold):
    random = np.random.default_rng(3)
    x, y = random.uniform(1990, 2020, (60, 1)), random.normal(size=60)
    design = np.array([[Fraction(v) ** power for power in range(5)] for v in x[:, 0]])
    exact = exact_solve(design.T @ design, design.T @ [Fraction(v) for v in y])
    # Repeating the rows leaves the answer as it is.
    answer = fit(rankfold, np.tile(x, (40, 1)), np.tile(y, 40), "--degree", 4)
    assert answer["names"] == ["intercept", "x1", "x1^2", "x1^3", "x1^4"]
    assert_allclose(answer["coefficients"], exact.astype(float), rtol=1e-7)


def test_rows_that_turn_ill_conditioned_late_all_count(rankfold):
    x, y = problem(4, rows=3000, columns=2)
    x[2500] = 1e7
    answer = fit(rankfold, x, y)
    assert answer["solver"] == "double-double"
    assert_allclose(answer["coefficients"], np.linalg.lstsq(with_ones(x), y)[0], rtol=1e-7)


@pytest.mark.parametrize("solver", ["auto", "qr", "svd"])
def test_dependent_columns_get_the_minimum_norm_solution(rankfold, solver):
    x, y = problem(5, columns=3)
    x = np.column_stack([x, 2 * x[:, 0] - x[:, 2], np.zeros(len(y)), np.full(len(y), 7)])
    design = with_ones(x)
    answer = fit(rankfold, x, y, "--solver", solver, "--explain")
    assert (answer["rank"], answer["dependent"]) == (4, ["x4", "x5", "x6"])
    inverse = np.linalg.pinv(design, rcond=1e-12)
    assert_allclose(answer["coefficients"], inverse @ y, rtol=1e-8, atol=1e-12)
    errors = answer["residual_standard_error"] * np.linalg.norm(inverse, axis=1)
    assert_allclose(answer["standard_errors"], errors, rtol=1e-8, atol=1e-12)
    assert_allclose(
        answer["null_space"],
        [[0, -2, 0, 1, 1, 0, 0], [0, 0, 0, 0, 0, 1, 0], [-7, 0, 0, 0, 0, 0, 1]],
        rtol=1e-9,
    )
    assert_allclose(answer["normal_equations"]["matrix"], design.T @ design, rtol=1e-10)
    assert_allclose(answer["normal_equations"]["right_side"], design.T @ y, rtol=1e-10)


def test_dependent_columns_are_named_and_refused_by_the_normal_equations(rankfold):
    rankfold.write("t.csv", "a,b,sum,y\n.1,.7,.8,1\n.2,.1,.3,3\n.6,.3,.9,2\n.4,.8,1.2,5\n1,1,2,1\n")
    assert "sum (on a, b)" in rankfold.run("regress", "t.csv", "--target", "y").stderr
    assert "--solver auto" in rankfold.error("regress", "t.csv", "--target=y", "--solver=normal")


@pytest.mark.parametrize("solver", ["auto", "qr", "svd"])
def test_underdetermined_system_with_unlike_scales(rankfold, solver):
    random = np.random.default_rng(6)
    x, y = random.normal(size=(4, 9)) * 10.0 ** np.arange(-12, 15, 3), random.normal(size=4)
    design = np.vectorize(Fraction)(x)
    exact = design.T @ exact_solve(design @ design.T, map(Fraction, y))
    answer = fit(rankfold, x, y, "--no-intercept", "--solver", solver)
    assert answer["rank"] == 4
    assert "standard_errors" not in answer
    assert_allclose(answer["coefficients"], exact.astype(float), rtol=1e-9)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_scales(rankfold, solver, scale):
    x, y = problem(7)
    answer = fit(rankfold, x * scale, y * scale, "--solver", solver)
    expected = np.linalg.lstsq(with_ones(x), y)[0] * [scale, 1, 1, 1, 1]
    assert_allclose(answer["coefficients"], expected, rtol=1e-9)


@pytest.mark.parametrize("solver", SOLVERS)
def test_ridge_spares_the_intercept(rankfold, solver):
    x, y = problem(8)
    x = np.column_stack([x, x[:, 0]])
    design = with_ones(x)
    expected = np.linalg.solve(design.T @ design + np.diag([0] + [30] * 5), design.T @ y)
    answer = fit(rankfold, x, y, "--ridge", 30, "--solver", solver)
    assert_allclose(answer["coefficients"], expected, rtol=1e-8)
    assert answer["residual_norm"] == pytest.approx(np.linalg.norm(y - design @ expected))


def norm(residuals, p):
    largest = abs(residuals).max()
    return largest * np.linalg.norm(residuals / largest, p)


def scipy_optimum(design, y, p):
    basis = np.linalg.qr(design)[0]
    if p == 1:
        return -optimize.linprog(-y, A_eq=basis.T, b_eq=0 * basis[0], bounds=(-1, 1)).fun
    if p == np.inf:
        sides = np.column_stack([np.vstack([basis, -basis]), -np.ones(2 * len(y))])
        costs = np.eye(sides.shape[1])[-1]
        return optimize.linprog(costs, sides, np.concatenate([y, -y]), bounds=(None, None)).fun
    return optimize.minimize(lambda b: norm(y - basis @ b, p), basis.T @ y, tol=1e-10).fun


@pytest.mark.parametrize("p", [1, 1.01, 1.5, 3, 200, np.inf])
@pytest.mark.parametrize(("seed", "rows"), [(10, 8), (11, 150), (12, 4000)])
@pytest.mark.parametrize("tied", [False, True])
def test_other_norms_reach_the_optimum(rankfold, p, seed, rows, tied):
    x, y = problem(seed, rows)
    if tied:
        x, y = np.round(x / x.std(axis=0)), np.round(y / 3)
    answer = fit(rankfold, x, y, "--norm", p)
    reached = norm(y - with_ones(x) @ answer["coefficients"], p)
    assert reached <= scipy_optimum(with_ones(x), y, p) * (1 + 1e-9)
    assert answer["residual_norm"] == pytest.approx(reached, rel=1e-9)


def test_norm_1_ignores_a_wild_row(rankfold):
    x, y = problem(13)
    y[0] = 1e3
    expected = fit(rankfold, x, y, "--norm", 1)["coefficients"]
    y[0] = 1e10
    assert_allclose(fit(rankfold, x, y, "--norm", 1)["coefficients"], expected, rtol=1e-5)


@pytest.mark.parametrize("p", [1, 1.5, 2, "inf"])
def test_exact_fit_with_a_repeated_column(rankfold, p):
    x = np.column_stack([np.arange(9.0)] * 2)
    answer = fit(rankfold, x, 1 + 4 * x[:, 0], "--norm", p)
    assert answer["coefficients"] == pytest.approx([1, 2, 2])
    assert answer["residual_norm"] < 1e-12


def test_a_constant_target_has_no_r_squared(rankfold):
    answer = fit(rankfold, problem(14)[0], np.full(200, 0.1))
    assert answer["coefficients"] == pytest.approx([0.1, 0, 0, 0, 0])
    assert answer["r_squared"] is None


MESSY = ",town,x,y\n0,Ulm,1,3\n1,,2,5\n2,Graz,,9\n3,Linz,3,NA\n4,Wels,4,9\n"


def test_empty_cells_text_and_row_numbers_are_left_out_with_a_notice(rankfold):
    notices = rankfold.run("regress", "-", "--target", "y", stdin=MESSY).stderr
    assert "town" in notices
    assert "empty cell: 2" in notices
    answer = rankfold.json("regress", "-", "--target", "y", stdin=MESSY)
    assert (answer["names"], answer["rows"], answer["skipped_rows"]) == (["intercept", "x"], 3, 2)
    assert answer["coefficients"] == pytest.approx([1, 2])


def test_predictions_go_by_name_and_keep_their_rows(rankfold):
    rankfold.write(
        "old.csv", "a,y,b\n" + "".join(f"{a},{a * a - a % 3},{a % 3}\n" for a in range(9))
    )
    rankfold.write("new.csv", "b,note,a\n1,first,10\n,second,3\n2,third,-5\n")
    command = ["regress", "old.csv", "--target", "y", "--degree", 2, "--predict", "new.csv"]
    assert rankfold.json(*command)["predictions"] == [pytest.approx(99), None, pytest.approx(23)]
    rows = list(csv.DictReader(rankfold.run(*command, "--format", "csv").stdout.splitlines()))
    assert [(row["row"], bool(row["prediction"])) for row in rows] == [
        ("1", True),
        ("2", False),
        ("3", True),
    ]


def test_decimals_of_every_length_are_read_exactly(rankfold):
    random = np.random.default_rng(15)
    cells = [f"{random.normal() * 10.0 ** (i % 11):.{i % 19}f}" for i in range(2000)]
    rankfold.write("same.csv", "x,y\n1,1\n")
    command = ["regress", "same.csv", "--target", "y", "--no-intercept", "--predict", "-"]
    answer = rankfold.json(*command, stdin="x\n" + "\n".join(cells))
    assert answer["predictions"] == [float(cell) for cell in cells]


@pytest.mark.parametrize("new", ["10,1\n20,2\n", "0,10,1\n0,20,2\n"])
def test_predictions_without_headers_go_by_position(rankfold, new):
    rankfold.write("old.csv", "".join(f"{2 * a + a % 3},{a},{a % 3}\n" for a in range(9)))
    answer = rankfold.json("regress", "old.csv", "--target", 1, "--predict", "-", stdin=new)
    assert answer["predictions"] == pytest.approx([21, 42])


@pytest.mark.parametrize(
    ("content", "flags", "status", "message"),
    [
        (MESSY, "", 2, "--target"),
        (MESSY, "--target z", 2, "no column 'z'"),
        (MESSY, "--target y --column y", 2, "is the target"),
        (MESSY, "--target y --norm 0.5", 2, "--norm"),
        (MESSY, "--target y --norm nan", 2, "--norm"),
        (MESSY, "--target y --norm 1 --ridge 1", 2, "--ridge needs"),
        (MESSY, "--target y --column town", 1, "t.csv:2: "),
        ("x,y\n1,2\n2,3\nfour,5\n", "--target y", 1, "t.csv:4: "),
        ("x,y\n1,2\n2,3\n1e999,5\n", "--target y", 1, "t.csv:4: "),
        ("x,y\n1,\n,3\n", "--target y", 1, "no row has a number"),
        ("x,y\n0,1\n0,3\n", "--target y --no-intercept", 1, "all zeros"),
        ("x,y\n1e200,1\n2e200,3\n", "--target y --degree 2", 1, "too wide a range"),
        ("1," * 50 + "1\n", "--target 1 --degree 100", 2, "limit is 4000"),
    ],
)
def test_bad_input_is_refused(rankfold, content, flags, status, message):
    rankfold.write("t.csv", content)
    assert message in rankfold.error("regress", "t.csv", *flags.split(), status=status)


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ('x\n1\n""\n3\n', [2, None, 6]),
        ("x\r\n\r\n1\r\n\r\n3\r\n\r\n\r\n", [None, 2, None, 6]),
        ('x\n""\n1\nx\n3\n4\n5\n""\n', [None, 2, 6, 8, 10, None]),
        ("x,z\n1,0\n\n,\n2,0\n7\n3,0\n,\n", [2, None, 4, None, 6]),
    ],
)
def test_empty_and_skipped_rows_keep_their_place_among_predictions(rankfold, new, expected):
    rankfold.write("old.csv", "x,y\n1,2\n2,4\n4,8\n")
    command = ["regress", "old.csv", "--target", "y", "--predict", "-", "--skip-bad-rows"]
    assert rankfold.json(*command, stdin=new)["predictions"] == pytest.approx(expected)
    assert f"number: {expected.count(None)}" in rankfold.run(*command, stdin=new).stderr
