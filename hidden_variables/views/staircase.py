"""One observation: E-M as a staircase between two curves."""

from functools import partial

import numpy as np

from ..maths import staircase
from ..maths.numerics import Array
from .controls import Settings
from .plots import SHARE_LIMITS, Axis, Plot, Trace, compute_staircase
from .readouts import Result
from .view import build_view

CONTOUR_COUNT = 11


def compute_result(s: Settings) -> Result:
    y, m0 = s["y"], s["m0"]
    m, m_star = staircase.iterates(y, m0), staircase.fixed_point(y)
    values = {
        "iterates": m,
        "m_star": m_star,
        "slope_at_zero": staircase.slope(0, y),
        "slope_at_m_star": staircase.slope(m_star, y),
        "free_energy_at_a_0.7_m0": staircase.free_energy(0.7, m0, y),
        "log_likelihoods": staircase.log_likelihood(m, y),
    }
    if m_star > 0:
        headline = (
            "0 is repelling (slope {slope_at_zero} > 1); "
            "±{m_star} are attracting (slope {slope_at_m_star} < 1)"
        )
    else:
        comparison = " < 1)" if abs(y) < 1 else ", so convergence is sublinear)"
        headline = "{m_star} is attracting (slope {slope_at_zero}" + comparison
    statements = [headline, "The maximum is at m* = {m_star}", "m = {iterates: → }"]
    return Result(values, statements, partial(build_plots, y, m, m_star))


def build_plots(y: float, path: Array, m_star: float) -> list[Plot]:
    reach = 1.15 * max(abs(y), abs(path[0]), 0.5)
    a = (1 - np.cos(np.linspace(0, np.pi, 161))) / 2
    # The extra points follow the E-step curve's rise, which is steep when y is large.
    m = np.union1d(np.linspace(-reach, reach, 81), np.linspace(-0.5, 0.5, 41) / max(abs(y) / 8, 1))
    low, high = -staircase.log_likelihood(m_star, y), staircase.free_energy(0.0, reach, abs(y))
    levels = low + (high - low) * np.linspace(0.08, 0.95, CONTOUR_COUNT) ** 2.2
    contours = np.pad(staircase.contours(levels, a, y), ((0, 0), (0, 1)), constant_values=np.nan)
    corners_m, corners_a = compute_staircase(path, staircase.e_step(path, y))

    attracting = np.array([-m_star, m_star])
    repelling = np.zeros(1 if m_star > 0 else 0)
    plane = [
        Trace(
            contours, np.tile(np.append(a, 1), len(contours)), "grey", "contours of F", size=0.45
        ),
        Trace(m, staircase.e_step(m, y), "green", "E-step: a = 1 / (1 + exp(−2my))"),
        Trace(staircase.m_step(a, y), a, "red", "M-step: m = (2a − 1)·y", "dash"),
        Trace(attracting, staircase.e_step(attracting, y), "orange", style="star"),
        Trace(repelling, repelling + 0.5, "purple", style="x"),
        Trace(corners_m, corners_a, "black", "eight steps", size=0.8),
        Trace(path[0], corners_a[0], "black", style="circle-open"),
    ]
    heights = staircase.log_likelihood(path, y)
    likelihood = [
        Trace(m, staircase.log_likelihood(m, y), "blue"),
        Trace(attracting, staircase.log_likelihood(attracting, y), "orange", "attracting", "star"),
        Trace(repelling, staircase.log_likelihood(repelling, y), "purple", "repelling", "x"),
        Trace(path[0], heights[0], "black", "start", "circle-open"),
        Trace(path[1:], heights[1:], "black", "iterates", "circle", 0.7),
    ]
    m_axis = Axis("m, a point of M", (-reach, reach))
    return [
        Plot("The whole algorithm", m_axis, Axis("a, a point of D", SHARE_LIMITS), plane),
        Plot("The likelihood that it climbs", m_axis, Axis("log-likelihood"), likelihood),
    ]


VIEW = build_view("staircase", compute_result)
