"""Three designs from insurance, surveys and medicine."""

import numpy as np

from designs import Design, Rng, coin, factor, table
from rfbias.tables.dataset import Dataset


def insurance_claims(rng: Rng, rows: int = 1500) -> Dataset:
    """Overdispersed counts, mostly zero, with a U-shaped age effect and an exposure."""
    age, region = rng.uniform(18, 85, rows), rng.choice(15, rows, p=rng.dirichlet([2] * 15))
    power = rng.lognormal(4.3 + 0.2 * np.sin(age / 15), 0.35)
    years, urban = rng.uniform(0.1, 1, rows), rng.random(15)
    rate = years * np.exp(((age - 52) / 30) ** 2 + 0.8 * np.log(power / 80) + urban[region] - 1.2)
    columns = {"age": age, "power": power, "years": years, "region": factor(region)}
    columns |= {
        "null_licence": (age - 18) * rng.beta(6, 1.5, rows),
        "null_price": power**1.5 * rng.lognormal(0, 0.4, rows),
        "null_garage": rng.random(rows) > urban[region],
        "noise_colour": factor(rng.geometric(0.3, rows)),
    }
    return table(columns, rng.negative_binomial(2, 2 / (2 + rate)) + 0.0)


def questionnaire(rng: Rng, rows: int = 600) -> Dataset:
    """Three scales of six Likert items. A five-point grade depends on one item of each."""
    traits = rng.multivariate_normal(np.zeros(3), 0.4 + 0.6 * np.eye(3), rows).T
    items = np.digitize(traits[:, None] + 0.7 * rng.normal(size=(3, 6, rows)), [-1.5, -0.5, 0.3, 1])
    columns = {
        f"{'null' if item else 'x'}_{scale}{item}": items[scale, item]
        for scale in range(3)
        for item in range(6)
    }
    latent = 0.6 * items[0, 0] + 1.0 * (items[1, 0] >= 3) - 0.3 * items[2, 0]
    return table(columns, np.digitize(latent + rng.logistic(size=rows), [-1, 0.5, 1.5, 3]))


def ratio_and_threshold(rng: Rng, rows: int = 700) -> Dataset:
    """Risk follows weight over height squared, and a dose counts only for carriers."""
    male, carrier, dose = rng.random(rows) < 0.5, rng.random(rows) < 0.3, rng.gamma(2, 1, rows)
    height = rng.normal(1.64 + 0.13 * male, 0.07)
    mass = rng.lognormal(3.25, 0.17, rows)
    weight = mass * height**2
    columns = {"height": height, "weight": weight, "carrier": carrier, "dose": dose}
    columns |= {
        "null_male": male,
        "null_waist": 3 * mass + 8 * male + rng.normal(0, 6, rows),
        "null_shoe": (24 * height + rng.normal(size=rows)).round(),
        "null_level": dose * (1 + carrier) * rng.lognormal(0, 0.5, rows),
    }
    return table(columns, coin(rng, 0.25 * (mass - 27) + 0.9 * carrier * (dose - 1.5) - 0.8))


FRESH: dict[str, Design] = {
    "insurance claims": insurance_claims,
    "questionnaire": questionnaire,
    "ratio and threshold": ratio_and_threshold,
}
