"""Designs written to break the test of adding, after its method was settled."""

from typing import Any

import numpy as np
from scipy.special import softmax

from designs import Design, Rng, coin, factor, table
from rfbias.tables.dataset import Dataset
from rfbias.tables.target import Target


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


def registry(rng: Rng, rows: int = 1200) -> Dataset:
    """Surgery harms early and helps late. The year of entry and moving away only end follow-up."""
    age, stage = rng.normal(size=rows), rng.integers(3, size=rows)
    year, surgery = rng.uniform(0, 8, rows), rng.random(rows) < 0.5
    abroad, risk = rng.random(rows) < 0.25, 0.25 * np.exp(0.4 * age + 0.5 * (stage - 1))
    early, late = risk * np.where(surgery, 3, 1), risk * np.where(surgery, 0.3, 1)
    spent = rng.exponential(size=rows)
    death = np.where(spent < early, spent / early, 1 + (spent - early) / late)
    end = np.minimum(8.1 - year, rng.exponential(np.where(abroad, 1.5, 20)))
    columns: dict[str, Any] = {"age": age, "stage": factor(stage), "surgery": surgery}
    columns |= {
        "null_year": year,
        "null_abroad": abroad,
        "null_frailty": age + rng.normal(size=rows),
        "null_centre": factor(rng.integers(8, size=rows)),
    }
    months = np.ceil(12 * np.minimum(death, end))
    return table(columns, age, target=Target.censored(months, (death < end).astype(float)))


def vegetation(rng: Rng, rows: int = 700) -> Dataset:
    """Six plant communities have niches in height and wetness. A rare one needs serpentine."""
    height, wetness = rng.uniform(-2, 2, rows), rng.normal(size=rows)
    serpentine, aspect = rng.random(rows) < 0.1, rng.uniform(0, 360, rows)
    felt = height + 0.4 * np.cos(np.radians(aspect))
    niches = [(-1.5, 0), (-0.3, -0.8), (0, 1), (0.8, 0), (1.8, 0)]
    logits = [-((felt - h) ** 2) - 0.6 * (wetness - w) ** 2 for h, w in niches]
    shares = softmax([*logits, -5 + 4 * serpentine], axis=0)
    community = (rng.random(rows) > shares.cumsum(axis=0)[:-1]).sum(axis=0)
    columns = {"height": height, "wetness": wetness, "serpentine": serpentine, "aspect": aspect}
    columns |= {
        "null_temperature": -felt + 0.3 * rng.normal(size=rows),
        "null_nickel": rng.lognormal(2 * serpentine, 0.7),
        "null_burnt": coin(rng, -3.5 - wetness),
        "null_surveyor": factor(rng.choice(10, rows, p=softmax(-0.45 * np.arange(10)))),
    }
    return table(columns, np.array(list("abcdef"))[community])


def clearance(rng: Rng, rows: int = 120) -> Dataset:
    """A small study of a drug's blood level: a product of its causes, with log-normal error."""
    dose, weight = rng.choice([10, 30, 100], rows), rng.lognormal(0, 0.25, rows)
    kidney, is_slow = rng.lognormal(0, 0.4, rows), rng.random(rows) < 0.25
    columns: dict[str, Any] = {"dose": dose, "weight": weight, "kidney": kidney, "slow": is_slow}
    columns |= {
        "null_dose_per_kg": dose / weight * rng.lognormal(0, 0.1, rows),
        "null_creatinine": rng.lognormal(0, 0.2, rows) / kidney,
        "null_nausea": coin(rng, 0.03 * dose - 4),
        "null_site": factor(rng.choice(6, rows, p=[0.4, 0.3, 0.15, 0.07, 0.05, 0.03])),
        "null_enzyme": rng.lognormal(0, 1, rows),
    }
    mean = dose * (1 + is_slow) / (weight**0.75 * kidney)
    return table(columns, mean * rng.lognormal(0, 0.4, rows))


def gene_panel(rng: Rng, rows: int = 1500) -> Dataset:
    """A disease of 8% follows ancestry, a recessive allele and a rare one, among linked markers."""
    ancestry = rng.beta(0.5, 0.5, rows)
    copies = rng.random((2, rows)) < 0.3
    rare = rng.random(rows) < 0.015
    columns: dict[str, Any] = {"ancestry": ancestry, "recessive": copies.sum(axis=0), "rare": rare}
    columns |= {
        "null_linked": (copies ^ (rng.random((2, rows)) < 0.03)).sum(axis=0),
        "null_homozygous": copies.all(axis=0) ^ (rng.random(rows) < 0.005),
        "null_burden": rare + rng.poisson(0.02, rows),
    }
    columns |= {f"null_drifted{j}": rng.binomial(2, 0.05 + 0.6 * ancestry) for j in range(4)}
    columns |= {f"null_rare{j}": rng.random(rows) < 0.004 for j in range(6)}
    return table(columns, coin(rng, -3.6 + 1.5 * ancestry + 1.3 * copies.all(axis=0) + 2 * rare))


def wells(rng: Rng, rows: int = 600) -> Dataset:
    """Arsenic in wells has hot spots on a map, a detection limit, and depths that go unrecorded."""
    (east, north), depth = rng.uniform(0, 10, (2, rows)), rng.lognormal(3, 0.6, rows)
    spots = [(2, 3), (7, 7), (8, 2), (3, 8)]
    field = sum(2 * np.exp(-((east - e) ** 2 + (north - n) ** 2) / 2) for e, n in spots)
    is_dug, ph = rng.random(rows) < 0.3, rng.normal(size=rows)
    level = field + np.where(is_dug, 0.5, -0.8 * (np.log(depth) - 3)) + 0.3 * ph
    columns = {"east": east, "north": north, "depth": np.where(is_dug, np.nan, depth), "ph": ph}
    columns |= {
        "null_iron": np.maximum(np.exp(field + 0.5 * rng.normal(size=rows)), 1),
        "null_district": factor((east // 2.5 * 4 + north // 2.5).astype(int)),
        "null_cost": np.where(is_dug, 5, depth) * rng.lognormal(0, 0.3, rows),
        "null_age": np.where(rng.random(rows) < 0.4, np.nan, rng.gamma(2 + 3 * is_dug)),
    }
    return table(columns, np.maximum(level + 0.7 * rng.normal(size=rows), 0))


UNSEEN: dict[str, Design] = {
    "tariff": tariff,
    "length of stay": length_of_stay,
    "calendar": calendar,
    "doctors in hospitals": doctors_in_hospitals,
    "delivery": delivery,
    "registry": registry,
    "vegetation": vegetation,
    "clearance": clearance,
    "gene panel": gene_panel,
    "wells": wells,
}
