"""docs/statistics.md in dense matrices, written for reading. It shares no code with the product."""

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import stats
from scipy.optimize import nnls


def hat(columns):
    return columns @ np.linalg.pinv(columns, rcond=1e-9)


def with_constant(*blocks):
    return np.column_stack([np.ones(len(blocks[0])), *blocks])


def number_shapes(x):
    """Normal scores, then polynomials of the ranks, orthonormal in that order."""
    u = (stats.rankdata(x) - 0.5) / len(x)
    polynomials = legvander(2 * u - 1, round(1.2 * len(x) ** 0.2))[:, 2:]
    return np.linalg.qr(with_constant(stats.norm.ppf(u), polynomials))[0][:, 1:]


def factor_shapes(codes):
    levels = np.equal.outer(codes, np.unique(codes))
    return levels / np.sqrt(levels.sum(axis=0))


def logistic(design, y, level_precision):
    """Newton's method, with a normal prior of variance 10 on the spread of the linear predictor.

    `level_precision` is 1 for the indicators of a factor of over 12 levels, and else 0.
    """
    centred, slopes = design - design.mean(axis=0), np.zeros(design.shape[1])
    prior = centred.T @ centred / len(y) / 10 + np.diag(level_precision)
    for _ in range(50):
        p = 1 / (1 + np.exp(-design @ slopes))
        information = design.T * (p * (1 - p)) @ design + prior
        slopes += np.linalg.pinv(information) @ (design.T @ (y - p) - prior @ slopes)
    return y - p, p * (1 - p)


def score_test(shapes, controls, y, is_binary=False, level_precision=0):
    """Equations 1 to 4."""
    rows, free = len(y), np.eye(len(y)) - hat(controls)
    r, v = (
        logistic(controls, y, level_precision * np.ones(controls.shape[1]))
        if is_binary
        else (y, np.ones(rows))
    )
    r, left, kept = free @ r, free @ shapes, free.diagonal()
    observed, dispersion = r**2 / kept, r @ r / (kept @ v)
    expected = v * (max(dispersion, 1) if is_binary else dispersion)
    nulls = [(2 * expected + observed) / 3] if is_binary else [expected, observed]
    kernel = left @ left.T
    statistic = r @ kernel @ r
    if shapes.shape[1] == 1:
        square, freedom = statistic / (kernel.diagonal() @ nulls[0]), kept.sum()
        statistic *= 1 + (min(square, freedom) - 3) / (2 * freedom)
        return max(stats.chi2.sf(statistic / (kernel.diagonal() @ d), 1) for d in nulls)
    found = []
    for d in nulls:
        scaled = kernel * np.sqrt(np.outer(d, d))
        eigenvalues = np.linalg.eigvalsh(scaled)
        freedom = (eigenvalues**2).sum() ** 3 / (eigenvalues**3).sum() ** 2
        variance = 2 * ((scaled**2).sum() - (scaled.diagonal() ** 2).sum())
        z = (statistic - kernel.diagonal() @ observed) / np.sqrt(variance)
        found.append(stats.chi2.sf(freedom + z * np.sqrt(2 * freedom), freedom))
    return max(found)


def cauchy(p_values, weights):
    """Equation 5."""
    p, w = np.array(p_values), np.array(weights) / np.sum(weights)
    t = w @ np.where(p < 0.5, stats.cauchy.isf(p), np.pi * (0.5 - p)) - stats.entropy(w) / np.pi
    return stats.cauchy.sf(t) if t > 0 else min(0.5 - t / np.pi, 1)


def out_of_fold_ridge(columns, y, fold_of_row, trains):
    guess, penalty = np.empty(len(y)), (columns.shape[1] / len(y)) ** 2
    for fold, train in enumerate(trains):
        X, mean = columns[train], y[train].mean()
        slopes = np.linalg.solve(X.T @ X + penalty * np.eye(X.shape[1]), X.T @ (y[train] - mean))
        guess[fold_of_row == fold] = mean + columns[fold_of_row == fold] @ slopes
    return guess


def stacked(values, guesses):
    centred = np.array(guesses).T - np.mean(guesses, axis=1)
    return centred @ nnls(centred, values - values.mean())[0]


def freed_of_guesses(h, y, m, guesses_of_h, guesses_of_y, degree=3):
    best = stacked(h, guesses_of_h)
    u = 2 * (stats.rankdata(best.round(12)) - 0.5) / len(h) - 1
    powers = [u**k for k in range(1, degree + 1)]
    free = np.eye(len(h)) - hat(with_constant(best, stacked(y, guesses_of_y), m, m * best, *powers))
    return free @ h, free @ y


def lasting_z(h, m, full, halves, by_ridge, tree_guesses):
    """Equations 6 and 7. `full`, `by_ridge` and each of `halves` are from `freed_of_guesses`."""
    x, y = full
    doubt = np.mean([(guess - (h - x)) ** 2 for guess in tree_guesses], axis=0)
    trust = 1 / (1 + 10 * doubt / x.var())
    u = trust - 0.3 * np.average(trust, weights=(m * x) ** 2)
    a, c, *b = (np.sum(u * m * first * second) for first, second in (full, by_ridge, *halves))
    bias = max(np.log(len(h) / 30), 1) * max(np.mean(b) - a, 0) + 0.05 * max(c - a, 0)
    return (a - bias) / np.linalg.norm(u * m * x * y)


def share(shapes, controls, y):
    """Equation 8, for a target of numbers."""
    without, full = hat(controls), hat(np.hstack([controls, shapes]))
    step, left = (full - without) @ y, y - full @ y
    by_chance = (full - without).diagonal() @ (left**2 / (1 - full.diagonal().clip(max=0.9)))
    return max(step @ step - by_chance, 0) / (1 - without.diagonal().mean()) / (len(y) * y.var())
