"""Groups of several columns, prefixes and coordinates."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rfbias
from rfbias.audits.config import command_line
from rfbias.audits.outline import fingerprint
from rfbias.cli import main
from rfbias.errors import InputError
from rfbias.tables.options import ReadingOptions
from rfbias.tables.places import as_places, coordinate_pairs
from rfbias.tables.reading import table_from_frame

ROWS, RNG = np.arange(60), np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "a": RNG.normal(size=60),
        "centre": ROWS // 20,
        "patient": ROWS % 20 // 4,
        "sample": [f"rat{row // 3}-{row % 3 + 1}" for row in ROWS],
        "lat": RNG.uniform(40, 50, 60),
        "lon": RNG.uniform(-5, 5, 60),
    }
)
Y = RNG.normal(size=60)


def read(frame=FRAME, groups=None, **options):
    return table_from_frame(frame, Y, ReadingOptions(**options), groups)


def is_same_partition(a, b):
    return (pd.factorize(a)[0] == pd.factorize(b)[0]).all()


def test_several_columns_name_a_unit_together():
    both = ["centre", "patient"]
    assert not set(both) & set(read(group=both).dataset.names)
    for table in (read(group=both), read(groups=FRAME[both]), read(groups=FRAME[both].to_numpy())):
        assert_array_equal(table.dataset.groups, ROWS // 4)


def test_two_groups_are_enough_and_one_is_not():
    assert read(groups=ROWS % 2).dataset.groups.max() == 1
    with pytest.raises(InputError, match="at least 2 groups"):
        read(groups=ROWS * 0)
    assert ReadingOptions(group="").group == []


def test_an_identifier_gives_its_prefixes():
    assert is_same_partition(read().dataset.prefixes["sample"], ROWS // 3)
    grouped = read(group="sample")
    assert is_same_partition(grouped.dataset.groups, ROWS // 3)
    assert any("the 20 groups are what those start with" in fact for fact in grouped.facts)


@pytest.mark.parametrize("form", ["sample-{}", "rat{}-1", "S{}"])
def test_labels_that_share_no_unit_have_no_prefixes(form):
    assert not read(FRAME.assign(sample=list(map(form.format, ROWS)))).dataset.prefixes


def test_longitude_and_latitude_are_measured_on_the_globe_in_either_order():
    places = as_places(["lat", "Longitude"], [[0, 0, 90], [179.5, -179.5, 0]])
    assert_allclose(np.linalg.norm(places[:, 0] - places[:, 1]), 111.19, atol=0.01)
    assert_allclose(places[:, 2], [0, 0, 6371], atol=1e-9)
    one, other = read(coords=["lon", "lat"]).dataset, read(coords=["lat", "lon"]).dataset
    assert_array_equal(one.places, other.places)
    assert one.names == ("a", "centre", "patient")
    assert fingerprint(one) != fingerprint(read(drop=["lon", "lat"]).dataset)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("coords", "axes"),
    [
        (["lon", "lat"], 3),
        (FRAME[["lon", "lat"]], 3),
        ((FRAME["lon"], FRAME["lat"]), 3),
        (FRAME[["lon", "lat"]].to_numpy(), 2),
    ],
)
def test_python_takes_coordinates_by_name_or_as_values(coords, axes):
    result = rfbias.audit(FRAME, Y, coords=coords, trees=20, refits=0)
    assert result.table.dataset.places.shape == (axes, 60)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"lat": 95.0}, {}, "holds 95, and a latitude lies between"),
        ({"lat": FRAME["lat"].mask(ROWS == 7)}, {}, "'lat' is missing, first in"),
        ({"lat": ["n", "s"] * 30}, {}, "must hold numbers"),
        ({"lat": 1.0, "lon": 2.0}, {}, "one place"),
        ({}, {"independent": True}, "contradicts --coords"),
    ],
)
def test_bad_coordinates_are_refused(changes, options, message):
    with pytest.raises(InputError, match=message):
        read(FRAME.assign(**changes), coords=["lon", "lat"], **options)


def test_coordinates_are_known_by_their_names():
    pairs = [
        ("long", "lat"),
        ("decimalLongitude", "decimalLatitude"),
        ("pickup_lng", "pickup_lat"),
        ("Easting", "Northing"),
        ("UTM_E", "UTM_N"),
        ("x", "y"),
        ("xcoord", "ycoord"),
        ("utmx", "utmy"),
    ]
    others = ["age.x", "age.y", "x1", "y1", "east", "north", "long_term", "plate", "e", "n"]
    assert coordinate_pairs([*others, *(name for pair in pairs for name in pair)]) == pairs


@pytest.mark.slow
def test_the_file_may_follow_the_group(tmp_path):
    FRAME.assign(y=Y).to_csv(file := tmp_path / "table.csv", index=False)
    options = ["--target", "y", "--coords", "lon", "lat", "--trees", "20", "--refits", "0"]
    main(["audit", "--group", "centre", str(file), *options, "--out", str(tmp_path / "out")])
    (marker,) = (tmp_path / "out" / "provenance").glob("report-*.json")
    assert json.loads(marker.read_text())["settings"]["group"] == ["centre"]
    assert "--coords lon lat" in command_line("f", ReadingOptions(coords=["lon", "lat"]))
