"""The n-ary activation on arrays, against the talk's tables, theorem and closed forms."""

import json
import subprocess
import sys
from fractions import Fraction
from functools import reduce
from itertools import product

import numpy as np
import pytest

import verify
from verify import InputError, nary

TABLE_1 = {
    "true": (1, [1, 1, 1, 1], [1, 0, 0, 0]),
    "arg1": (1, [-1, 1, -1, 1], [0, 1, 0, 0]),
    "not2": (1, [1, 1, -1, -1], [0, 0, -1, 0]),
    "xor": (1, [-1, 1, 1, -1], [0, 0, 0, -1]),
    "relu1": (2, [0, 1, 0, 1], [0.5, 0.5, 0, 0]),
    "relu-2": (2, [1, 1, 0, 0], [0.5, 0, -0.5, 0]),
    "reluxor": (2, [0, 1, 1, 0], [0.5, 0, 0, -0.5]),
    "imply": (4, [1, -1, 1, 1], [0.5, -0.5, 0.5, 0.5]),
    "imply*": (2, [0, -1, 0, 1], [0, 0, 0.5, 0.5]),
    "and": (4, [-1, -1, -1, 1], [-0.5, 0.5, 0.5, 0.5]),
    "or": (4, [-1, 1, 1, 1], [0.5, 0.5, 0.5, -0.5]),
    "and*": (2, [-1, 0, 0, 1], [0, 0.5, 0.5, 0]),
}
GRID = np.array(list(product(np.arange(-6, 6.1, 0.25), repeat=2)))


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.mark.parametrize("row", TABLE_1)
def test_table_1(row):
    nonzeros, table, theta = TABLE_1[row]
    assert nary.table_of(np.multiply(3, theta)).tolist() == [3 * entry for entry in table]
    assert nary.theta_of(table).tolist() == theta
    assert np.count_nonzero(nary.theta_of(table)) == nonzeros
    assert nary.nary([[-9, -9], [9, -9], [-9, 9], [9, 9]], theta).tolist() == table


def test_and_embedded_in_a_ternary_unit():
    theta = 4 * np.array([-0.5, 0.5, 0, 0, 0.5, 0.5, 0, 0])
    assert nary.table_of(theta).tolist() == [-4, -4, -4, -4, -4, 4, -4, 4]
    assert nary.irrelevant_antecedents(theta).tolist() == [False, True, False]
    y = 3 * normal(0, 500, 3)
    assert np.allclose(nary.nary(y, theta), nary.approximate(y[:, [0, 2]], [-4, -4, -4, 4]))


@pytest.mark.parametrize("arity", range(1, 7))
def test_the_fast_transform_is_the_kronecker_power(arity):
    theta = normal(arity, 2, 3, 1 << arity)
    table = theta @ reduce(np.kron, [np.array([[1, 1], [-1, 1]])] * arity)
    assert np.allclose(nary.table_of(theta), table)
    assert np.allclose(nary.theta_of(table), theta)


@pytest.mark.parametrize("arity", range(1, 6))
def test_theorem_1(arity):
    indexes = np.arange(1 << arity)
    for ignored in indexes:
        theta = nary.theta_of(normal(ignored, 1 << arity)[indexes & ~ignored])
        assert np.array_equal(theta == 0, indexes & ignored != 0)
        assert nary.irrelevant_antecedents(theta).tolist() == [bool(ignored >> i & 1) for i in range(arity)]
        assert nary.effective_arity(theta) == arity - int(ignored).bit_count()


def test_a_tolerance_ignores_tiny_parameters():
    theta = [[0, 1, 1e-6, 0], [0, 0, 0, 1]]
    assert nary.effective_arity(theta).tolist() == [2, 2]
    assert nary.effective_arity(theta, tolerance=1e-3).tolist() == [1, 2]


@pytest.mark.parametrize("name", ["and", "or", "xor"])
def test_large_tables_meet_the_closed_forms(name):
    signs, (a, b) = np.array(TABLE_1[name][1]), GRID.T
    assert np.array_equal(nary.approximate(GRID, 100 * signs), getattr(nary, f"logit_{name}")(a, b))
    assert np.allclose(nary.exact(GRID, np.inf * signs), getattr(nary, f"exact_{name}")(a, b))


def test_a_large_table_is_relu():
    y = np.arange(-20, 20, 0.125)
    assert np.array_equal(nary.unary(y, [0, 1000]), np.maximum(y, 0))
    slopes, _ = nary.table_gradients(y[y != 0, None], [0, 1000], np.ones(len(y) - 1))
    assert np.array_equal(slopes[:, 0], y[y != 0] > 0)


@pytest.mark.parametrize(
    ("numbers", "arity", "channels", "samples"),
    [("float32", 1, 1, 9), ("float64", 2, 3, 5), ("float32", 3, 8, 2), ("float64", 5, 12, 3), ("float32", 7, 2, 1)],
)
def test_arrays_agree_with_the_simulator_bit_for_bit(numbers, arity, channels, samples):
    y = (3 * normal(0, samples, channels, arity)).astype(numbers)
    tables = (3 * normal(1, channels, 1 << arity)).astype(numbers)
    z = nary.approximate(y, tables)
    assert z.dtype == numbers
    names = [f"y{i}" for i in range(arity)]
    for channel, table in enumerate(tables):
        unit = {"name": "z", "activation": {"table": [str(Fraction(entry)) for entry in table.tolist()]}}
        document = {
            "numbers": numbers,
            "nodes": [*({"name": name, "input": True} for name in names), unit],
            "edges": [{"from": name, "to": "z", "weight": 1, "argument": i} for i, name in enumerate(names, 1)],
            "outputs": ["z"],
        }
        network = verify.parse_network(json.dumps(document), "unit")
        for row, result in zip(y[:, channel].tolist(), z[:, channel].tolist(), strict=True):
            assert verify.run(network, row, 1).rounds[1].values["z"].number == result


def test_the_highest_arity_selects_the_entry_of_a_certain_vertex():
    table, entries = normal(0, 4096), np.array([0, 1, 2730, 4095])
    y = np.where(entries[:, None] >> np.arange(12) & 1, 16.0, -16.0)
    assert np.allclose(nary.approximate(y, table), table[entries])


def central_differences(function, point, step=1e-6):
    steps = step * np.eye(point.size).reshape(-1, *point.shape)
    return np.reshape([(function(point + each) - function(point - each)) / (2 * step) for each in steps], point.shape)


@pytest.mark.parametrize(("arity", "channels"), [(1, 8), (2, 3), (3, 12), (4, 1), (5, 2), (6, 2)])
def test_gradients_match_finite_differences(arity, channels):
    y, upstream = 2 * normal(0, 2, 3, channels, arity), normal(1, 2, 3, channels)
    theta = nary.theta_of(2 * normal(2, channels, 1 << arity))
    by_y, by_theta = nary.gradients(y, theta, upstream)
    assert by_y.any() and by_theta.any()
    assert np.allclose(by_y, central_differences(lambda at: (nary.nary(at, theta) * upstream).sum(), y), atol=1e-6)
    assert np.allclose(by_theta, central_differences(lambda at: (nary.nary(y, at) * upstream).sum(), theta), atol=1e-6)


def test_ties_that_are_no_kinks_have_the_true_gradient():
    assert nary.table_gradients([9.0], [0, 2], 1)[1].tolist() == [0, 1]
    assert nary.table_gradients([0.0], [-2, 3], 1)[0].tolist() == [1]


def test_the_exact_marginalisation_is_the_sum_over_vertices():
    y, tables = 2 * normal(0, 7, 2, 3), 2 * normal(1, 2, 8)
    p, beliefs, total = 1 / (1 + np.exp(-y)), 1 / (1 + np.exp(-tables)), 0
    for entry in range(8):
        total += beliefs[:, entry] * np.where(entry >> np.arange(3) & 1, p, 1 - p).prod(axis=-1)
    assert np.allclose(nary.probability(nary.exact(y, tables)), total)


def test_the_exact_marginalisation_is_stable():
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        z = nary.exact([[900, 2000], [-900, -2000], [np.inf, 1e-9]], [-5000, -5000, -5000, 5000])
    assert np.allclose(z, [900, -2900, 1e-9], rtol=1e-5, atol=0)


def test_the_approximation_is_near_the_exact_value():
    y, tables = 4 * normal(0, 300, 40), 4 * normal(1, 40, 2)
    error = np.abs(nary.unary(y, tables) - nary.exact(y[..., None], tables))
    assert 0.3 < error.max() <= np.log(4)


def test_empty_batches_and_nan():
    assert nary.nary(np.empty((0, 3, 2)), np.ones((3, 4))).shape == (0, 3)
    assert not nary.gradients(np.empty((0, 3, 2)), np.ones((3, 4)), np.empty((0, 3)))[1].any()
    assert np.isnan(nary.approximate([[np.nan, 1], [1, np.nan], [1, 1]], [1, 2, 3, 4])).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nary.nary([1, 2], [1, 2, 3]), "power of two .* not 3"),
        (lambda: nary.theta_of([1]), "power of two .* not 1"),
        (lambda: nary.table_of(np.zeros(1 << 13)), "limit of 12, not 13"),
        (lambda: nary.nary(np.zeros((5, 3, 3)), np.zeros((3, 4))), r"must end in \(3, 2\), but it is \(5, 3, 3\)"),
        (lambda: nary.approximate([1], [0, np.inf]), "finite"),
        (lambda: nary.approximate(["1"], [0, 1]), "real numbers"),
        (lambda: nary.table_of([[1, 2], [3]]), "rectangular"),
        (lambda: nary.gradients([[1]], [0, 1], [1, 2]), r"shape \(1,\), not \(2,\)"),
    ],
)
def test_bad_arrays(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_module_does_not_load_pytorch():
    code = "import sys, verify.nary; sys.exit('torch' in sys.modules or 'matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_pytorch_layer_agrees_and_exports():
    torch = pytest.importorskip("torch")
    from verify.nary import pytorch

    y, theta, upstream = normal(0, 4, 5, 3), normal(1, 5, 8), normal(2, 4, 5)
    leaves = [torch.tensor(each, requires_grad=True) for each in (y, theta)]
    z = pytorch.nary(*leaves)
    z.backward(torch.tensor(upstream))
    assert np.array_equal(z.detach().numpy(), nary.nary(y, theta))
    assert all(
        map(np.allclose, (leaf.grad.numpy() for leaf in leaves), nary.gradients(y, theta, upstream), strict=True)
    )

    torch.manual_seed(0)
    layers = pytorch.NaryLayer(3, 4, 2), pytorch.NaryLayer(4, 1, 3, bias=False)
    bits = np.array(list(product((0, 1), repeat=3)))
    expected = torch.nn.Sequential(*layers)(torch.tensor(2.0 * bits - 1).float()).sigmoid().detach().numpy()
    network = nary.from_arrays([layer.arrays() for layer in layers], numbers="float32")
    predictions = nary.predict(network, dict(zip(("x1", "x2", "x3"), bits.T, strict=True)))
    assert np.allclose([each.probability for each in predictions], expected[:, 0], atol=1e-5)
