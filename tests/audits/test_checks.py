"""What the audit asks its user to check, what it leaves in peace, and in whose words."""

import numpy as np
import pandas as pd
import pytest

import rfbias
from rfbias.spelling import as_arguments, in_python

ROWS = 500
RNG = np.random.default_rng(0)
AREA, NOISE, CHANCE = RNG.normal(size=(3, ROWS))
PRICE = np.exp(AREA + NOISE)


def messages(columns, y, topic="Possible leak", **options):
    found = rfbias.audit(pd.DataFrame(columns), y, trees=20, independent=True, **options)
    return [check.message for check in found.checks if check.topic == topic]


@pytest.mark.slow
@pytest.mark.parametrize(
    "bands",
    [
        np.array(list("cadb"))[np.digitize(PRICE, [0.5, 1, 3])],
        PRICE > 0.5,
        np.where(CHANCE > 1, np.nan, np.log(PRICE).round()),
        np.digitize(PRICE * (1 + CHANCE / 50), [0.5, 1, 3]),
    ],
    ids=["words", "a flag", "with gaps", "nearly"],
)
def test_bands_of_the_target_are_a_possible_leak(bands):
    (message,) = messages({"area": AREA, "band": bands}, PRICE)
    assert message.startswith("'band': its values mark bands")


@pytest.mark.parametrize("is_class", [False, True])
def test_a_value_filled_in_for_one_outcome_is_a_possible_leak(is_class):
    is_high = PRICE > 2
    columns = {"area": AREA, "review": np.where(is_high & (CHANCE > 0), NOISE, np.nan)}
    (message,) = messages(columns, is_high if is_class else PRICE)
    assert message.startswith("'review': it is filled in")


@pytest.mark.parametrize("has_cars", [False, True])
@pytest.mark.parametrize("is_class", [False, True])
def test_a_size_that_is_empty_where_there_is_no_garage_is_honest(has_cars, is_class):
    has_garage = CHANCE > -0.5
    columns = {"area": AREA, "garage": np.where(has_garage, RNG.normal(size=ROWS), np.nan)}
    columns |= {"cars": has_garage * RNG.integers(1, 4, ROWS)} if has_cars else {}
    price = AREA + NOISE + 2.5 * has_garage
    assert not messages(columns, price > 2 if is_class else price)


def test_a_measurement_that_the_file_is_sorted_by_is_honest():
    order = np.argsort(AREA)
    assert not messages({"marker": np.round(np.exp(AREA[order] + 4))}, (AREA + NOISE)[order])


@pytest.mark.slow
def test_unequal_read_depth_is_named_until_it_is_adjusted_for():
    rng = np.random.default_rng(1)
    case, rates = np.arange(100) % 2, rng.lognormal(3, 0.5, size=(100, 30))
    deep = pd.DataFrame(rng.poisson(rates * (1 + case[:, None]))).add_prefix("otu")
    (message,) = messages(deep, case, "Unequal totals")
    assert "larger where 'y' is '1'" in message and "adjust=" in message
    assert not messages(deep.assign(depth=deep.sum(axis=1)), case, "Unequal totals", adjust="depth")
    assert not messages(rng.poisson(rates), case, "Unequal totals")
    ratings = rng.binomial(4, 0.3 + 0.3 * case[:, None], size=(100, 30))
    assert not messages(ratings, case, "Unequal totals")


@pytest.mark.parametrize(
    ("command", "python"),
    [
        ("Omit --numeric.", "Omit numeric=."),
        ("(--not-missing x=-9 'a b=7' keeps it)", "(not_missing=['x=-9', 'a b=7'] keeps it)"),
        ("Give --date-order dmy or mdy.", "Give date_order='dmy' or mdy."),
        ("The column's '--drop' is in --drop.", "The column's '--drop' is in drop=."),
        ("""--event "it's" or --independent""", """event="it's" or independent=True"""),
    ],
)
def test_options_become_arguments_and_the_users_text_stays(command, python):
    assert in_python(command) == python


@pytest.mark.parametrize("name", ["temp\n(C)", "a\\Nb", 'it\'s "x"'])
def test_any_name_comes_through_a_note_as_python_would_write_it(name):
    X = pd.DataFrame({name: np.where(CHANCE > 2, -999, AREA)})
    note = rfbias.audit(X, PRICE, trees=20, refits=0).variables.loc[name, "note"]
    assert f"not_missing={[f'{name}=-999']!r}" in note
    assert "-999 was read as missing" in note


def test_advice_becomes_arguments_that_can_be_pasted():
    assert as_arguments("--drop a --drop 'b c' --drop=--d") == "drop=['a', 'b c', '--d']"


@pytest.mark.slow
def test_nothing_that_python_shows_names_an_option_of_the_command(tmp_path):
    X = pd.DataFrame({"leak": PRICE > 1, "code": np.where(CHANCE > 2, -999, AREA)})
    found = rfbias.audit(X.assign(name=list(map("n{}".format, range(ROWS)))), PRICE, trees=20)
    found.save(tmp_path)
    page = (tmp_path / "report.html").read_text().partition("<h1>")[2].partition("<script")[0]
    assert "drop=['leak']" in repr(found)
    for text in (repr(found), found._repr_html_(), page, *found.variables["note"]):
        assert "--" not in text
    with pytest.raises(rfbias.InputError, match="overwrite=True"):
        rfbias.audit(X[:100], PRICE[:100], trees=20).save(tmp_path)
    with pytest.raises(rfbias.InputError, match=r"given as drop=\)"):
        rfbias.audit(X, PRICE, drop="nothing")
