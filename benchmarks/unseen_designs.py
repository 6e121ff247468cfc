"""Designs written to break the test of adding, after its method was settled."""

from typing import Any

import numpy as np

from designs import Design, Rng, coin, factor, table
from rfbias.tables.dataset import Dataset


def tariff(rng: Rng, rows: int = 1200) -> Dataset:
    """Cost follows a price list by product and region, which a quote repeats."""
    product, region = rng.integers(25, size=rows), rng.integers(14, size=rows)
    price, size = rng.normal(size=(25, 14))[product, region], rng.normal(size=rows)
    columns = {"product": factor(product), "region": factor(region), "size": size}
    columns |= {
        "null_quote": price + 0.5 * rng.normal(size=rows),
        "null_family": factor(product // 5),
        "null_clerk": factor(rng.integers(60, size=rows)),
    }
    return table(columns, price + 0.3 * size + rng.normal(size=rows))


def length_of_stay(rng: Rng, rows: int = 1000) -> Dataset:
    """Risk follows the log of the gap between two dates, and so does the bill."""
    admitted, stay = rng.uniform(0, 365, rows), rng.lognormal(1.5, 0.8, rows)
    age = rng.normal(65, 12, rows)
    columns: dict[str, Any] = {"admitted": admitted, "discharged": admitted + stay, "age": age}
    columns |= {
        "null_bill": 900 * stay * rng.lognormal(0, 0.3, rows),
        "null_quarter": factor((admitted // 91.25).astype(int)),
        "null_pension": age + rng.normal(0, 3, rows) > 66,
    }
    return table(columns, coin(rng, 1.5 * (np.log(stay) - 1.5) + 0.03 * (age - 65) - 0.5))


def calendar(rng: Rng, rows: int = 1000) -> Dataset:
    """Sales follow the season and the weekend, both computed from a day in four years."""
    day, offer = rng.integers(1461, size=rows), rng.random(rows) < 0.3
    season, is_weekend = np.sin(2 * np.pi * day / 365.25), day % 7 >= 5
    columns: dict[str, Any] = {"day": day, "offer": offer}
    columns |= {
        "null_weekend": is_weekend,
        "null_temperature": 10 + 8 * season + rng.normal(0, 3, rows),
        "null_wind": rng.gamma(3, 1, rows),
    }
    return table(columns, season + 0.8 * is_weekend + 0.5 * offer + rng.normal(size=rows))


def doctors_in_hospitals(rng: Rng, rows: int = 2000) -> Dataset:
    """Doctors of uneven caseloads differ in risk and habits; a dose's slope varies by hospital."""
    doctor = rng.choice(400, rows, p=rng.dirichlet([1] * 400))
    hospital, skill, dose = doctor // 20, rng.normal(size=400)[doctor], rng.normal(size=rows)
    columns = {"doctor": factor(doctor), "dose": dose}
    columns |= {
        "null_hospital": factor(hospital),
        "null_rating": skill + 0.5 * rng.normal(size=rows),
        "null_scan": coin(rng, 2 * skill - 1),
        "null_ward": factor((doctor // 4 + rng.integers(3, size=rows)) % 100),
        "null_shift": factor(rng.integers(13, size=rows)),
    }
    slope = rng.normal(0, 0.8, 20)[hospital]
    return table(columns, coin(rng, 1.2 * skill + slope * dose - 1.5))


def delivery(rng: Rng, rows: int = 800) -> Dataset:
    """Time follows the distance between two points and a three-way rule; a model guesses it."""
    points, (load, rain) = rng.uniform(0, 10, (4, rows)), rng.normal(size=(2, rows))
    distance, is_rush = np.hypot(*(points[:2] - points[2:])), rng.random(rows) < 0.4
    mean = 0.4 * distance + 1.5 * (is_rush & (rain > 0) & (load > 0))
    columns = dict(zip(("from_x", "from_y", "to_x", "to_y"), points, strict=True))
    columns |= {"load": load, "rain": rain, "rush": is_rush, "driver_age": rng.normal(size=rows)}
    columns |= {
        "null_estimate": mean + 0.4 * rng.normal(size=rows),
        "null_zone": factor(np.digitize(distance, [3, 5, 7])),
    }
    return table(columns, mean + 0.3 * columns["driver_age"] + rng.normal(size=rows))


UNSEEN: dict[str, Design] = {
    "tariff": tariff,
    "length of stay": length_of_stay,
    "calendar": calendar,
    "doctors in hospitals": doctors_in_hospitals,
    "delivery": delivery,
}
