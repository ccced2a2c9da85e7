"""Fits with covariates, against exact answers and against the truth of simulated data."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from cookbook import pumps, report, schools, surgical
from cookbook.cli.grouped import main
from cookbook.errors import InputError
from cookbook.grouped.multilevel import Design, condensed
from cookbook.grouped.multilevel.standardising import Mix
from cookbook.grouped.multilevel.variation import fit_within
from tests.benchmarks.case_mix import simulated
from tests.grouped.false_alarms import patients
from tests.mcse import assert_agrees

RUN = {"random_seed": 1, "progressbar": False}
RISKS = ["severity", "admission"]


def design(recipe, frame, adjust):
    return Design.of(recipe.load(frame, adjust=adjust), recipe.RECIPE.family)


@pytest.fixture(scope="module")
def pupils():
    """The schools with the weakest intakes teach best. Some are selective, which adds 3."""
    rng = np.random.default_rng(0)
    school, mix = np.arange(12).repeat(np.arange(4, 16)), rng.normal(size=12)
    intake = 100 + 10 * (mix[school] + rng.normal(size=len(school)))
    selective = school % 3 == 0
    score = 0.5 * intake - 4 * mix[school] + 3 * selective + rng.normal(0, 4, len(school))
    kind = np.where(selective, "selective", "open")
    return pd.DataFrame({"school": school, "intake": intake, "kind": kind, "score": score})


@pytest.fixture(scope="module")
def taught(pupils):
    return report.Fitted(schools.fit(pupils, adjust=["intake", "kind"], **RUN))


def test_a_linear_model_matches_its_exact_posterior(pupils, taught):
    """Given the two sds the model is Gaussian in the raw rows, and the sds go on a grid."""
    s, member = pupils.score.std(), np.eye(12)[pupils.school]
    y, selective = (pupils.score - pupils.score.mean()).to_numpy() / s, pupils.kind == "selective"
    x = np.column_stack([stats.zscore(pupils.intake), selective - selective.mean()])
    context = design(schools, pupils, ["intake", "kind"]).between.context
    read = np.zeros((3, 14))
    read[0, 0], read[1, 12], read[2, 13] = s, s / pupils.intake.std(ddof=0), s
    logs, means, variances, whole = [], [], [], np.hstack([member, x])
    for sigma0 in np.arange(0.005, 1.2, 0.01):
        prior = 2.5**2 * np.eye(14)
        prior[:12, :12] = 2.5**2 + context @ context.T + sigma0**2 * np.eye(12)
        values, vectors = np.linalg.eigh(whole @ prior @ whole.T)
        gain = read @ prior @ whole.T @ vectors
        for sigma in np.arange(0.3, 1.2, 0.01):
            z, total = vectors.T @ y, values + sigma**2
            logs.append(
                -(np.log(total) + z**2 / total).sum() / 2
                - 2 * np.log((3 + sigma**2) * (3 + sigma0**2))
            )
            means.append(gain @ (z / total))
            variances.append(np.diag(read @ prior @ read.T) - gain**2 @ (1 / total))
    weights, means = special.softmax(logs), np.array(means)
    mean = weights @ means
    sd = np.sqrt(weights @ (variances + (means - mean) ** 2))
    posterior = taught.result["posterior"]
    draws = [
        posterior["mu"][..., 0] - pupils.score.mean(),
        *posterior["coefficient"].values.transpose(2, 0, 1),
    ]
    for k, values in enumerate(draws):
        assert_agrees(values, mean=mean[k], sd=sd[k])


def test_the_slope_is_the_one_within_groups(pupils, taught):
    about_means = pupils[["intake", "score"]] - pupils.groupby("school")[
        ["intake", "score"]
    ].transform("mean")
    within = stats.linregress(about_means.intake, about_means.score)
    overall = stats.linregress(pupils.intake, pupils.score).slope
    table = report.coefficients(taught)
    assert abs(table["median"]["intake"] - within.slope) < within.stderr / 2
    assert abs(overall - within.slope) > 3 * within.stderr
    assert table.compared.tolist() == ["within groups", "between groups"]
    assert "“kind” describes whole schools" in " ".join(report.findings(taught))


def test_units_and_origins_change_nothing_else(pupils, taught):
    moved = pupils.assign(intake=1e9 - 1000 * pupils.intake, score=1e-6 * pupils.score + 1)
    result = schools.fit(moved, adjust=["intake", "kind"], **RUN)
    first = taught.result["posterior"]["mu"][..., 0]
    gap = (result["posterior"]["mu"][..., 0] - 1) * 1e6 - first[::-1, ::-1].values
    assert_agrees(gap, mean=0, sd=2**0.5 * float(first.std()))
    slopes = [report.coefficients(x)["median"]["intake"] for x in (result, taught)]
    assert slopes[0] * -1e9 == pytest.approx(slopes[1], rel=0.02)


def test_summaries_of_strata_have_the_density_of_their_rows(pupils):
    rows = pupils.assign(band=pupils.intake > 100)
    strata = rows.groupby(["school", "band"]).score.agg(["size", "mean", "std"]).reset_index()
    models = [schools.model(x, adjust="band") for x in (rows, strata)]
    for name in "n", "ybar", "x", "dx", "dy", "ss", "context":
        np.testing.assert_allclose(*(model[name].get_value() for model in models), atol=1e-9)


@pytest.fixture(scope="module")
def ward():
    return patients(np.random.default_rng(0))


@pytest.fixture(scope="module")
def treated(ward):
    return report.Fitted(surgical.fit(ward[0], adjust=RISKS, **RUN))


def test_a_good_hospital_with_sicker_patients_is_not_marked_down(ward, treated):
    truth, table, moves = ward[1], report.groups(treated), report.moves(treated)
    assert treated.attrs["converged"]
    assert ((table.lower < truth) & (truth < table.upper)).sum() >= stats.binom.ppf(0.001, 25, 0.95)
    assert (
        np.corrcoef(moves.adjusted, truth)[0, 1]
        > 0.85
        > 0.3
        > np.corrcoef(moves.unadjusted, truth)[0, 1]
    )
    assert moves.moved.iloc[truth.argmin()] < -5
    assert (
        report.coefficients(treated).lower["severity"]
        < 0.8
        < report.coefficients(treated).upper["severity"]
    )
    assert not report.checks(treated).misfit.any()
    assert table.events.sum() == ward[0].died.sum()


def test_each_rate_is_the_mean_over_all_the_patients(ward, treated):
    x = design(surgical, ward[0], RISKS).x
    effects, slopes = treated.draws("effect")[:20], treated.draws("slopes")[:20]
    plain = special.expit(effects[:, :, None] + (slopes @ x.T)[:, None]).mean(2)
    np.testing.assert_allclose(treated.effects[:20], plain, rtol=1e-3)


def test_the_equivalent_data_are_each_group_s_own_estimate_and_its_error(ward, treated):
    rows = design(surgical, ward[0], RISKS)
    risk, own = rows.x @ treated.draws("slopes").mean(0), rows.group == 3
    effect = optimize.brentq(lambda a: (rows.outcome - special.expit(a + risk))[own].sum(), -9, 9)
    p = special.expit(effect + risk)
    error = (p * (1 - p)).mean() / np.sqrt((p * (1 - p))[own].sum())
    rate, size = treated.family.raw[3], treated.family.size[3]
    assert rate == pytest.approx(p.mean(), rel=1e-3)
    assert np.sqrt(rate * (1 - rate) / size) == pytest.approx(error, rel=0.1)


def test_an_outlier_that_case_mix_hides_is_flagged_and_a_curve_is_noticed():
    data, _ = patients(rng := np.random.default_rng(1), link=0)
    severity = (
        data.severity
        - 1.5 * (data.hospital == 0)
        - data.groupby("hospital").severity.transform("mean") * (data.hospital % 2 == 0)
    )
    log_odds = -2 + severity + 0.1 * severity**2 + 1.5 * (data.hospital == 0)
    data = data.assign(severity=severity, died=rng.binomial(1, special.expit(log_odds)))
    result = surgical.fit(data, adjust=RISKS, **RUN)
    assert report.outliers(result).query("flag != 'no'").flag.to_dict() == {"0": "high"}
    assert 3 < report.moves(result).rank_unadjusted["0"] < 23
    assert report.checks(result).misfit["curve in the effect of severity"]


def test_cases_and_their_strata_are_one_design(ward):
    cases = ward[0].assign(severe=ward[0].severity > 0)
    strata = cases.groupby(["hospital", "severe", "admission"], sort=False).died.agg(
        patients="size", deaths="sum"
    )
    first, second = (
        design(surgical, x, ["severe", "admission"]) for x in (cases, strata.reset_index())
    )
    assert len(first.size) == len(strata)
    for name in "group", "size", "outcome", "x":
        np.testing.assert_allclose(getattr(first, name), getattr(second, name))


def test_rates_are_standardised_to_the_file_s_exposure(tmp_path, capsys):
    rng, site = np.random.default_rng(2), np.arange(20).repeat(2)
    hours = 1000 * np.where(np.arange(40) % 2, site + 1, 21 - site)
    old = np.resize([1, 4], 40)
    columns = {"site": site, "age": np.where(old > 1, "old", "new"), "hours": hours}
    frame = pd.DataFrame(columns | {"failures": rng.poisson(0.01 * old * hours)})
    frame.to_csv(tmp_path / "f.csv", index=False)
    assert (
        main(pumps.RECIPE, [str(tmp_path / "f.csv"), "--adjust", "age", "--seed", "1", "--json"])
        == 0
    )
    answer, truth = json.loads(capsys.readouterr().out), 0.01 * np.average(old, weights=hours)
    for name in "mu", "theta[0]", "theta[19]":
        assert (
            abs(answer["parameters"][name]["mean"] - truth)
            < 3 * answer["parameters"][name]["sd"]
            < 0.005
        )
    term = answer["coefficients"]["age = old"]
    assert term["ratio_lower"] < 4 < term["ratio_upper"]
    assert answer["moves"]["19"]["unadjusted"] > 2 * answer["moves"]["0"]["unadjusted"]
    assert "There is little sign that the sites really differ." in str(answer["findings"])


def test_a_mix_of_few_rows_is_exact():
    frame = pd.DataFrame(
        {"site": list("AABB"), "k": list("xyxy"), "hours": [1, 3, 2, 2], "faults": 2}
    )
    rows = design(pumps, frame, "k")
    rates = Mix(rows, np.log([[2.0]])).rates(np.log([[1.0, 3]]))
    np.testing.assert_allclose(rates, np.array([[1, 3]]) * (3 / 8 * 2 + 5 / 8) / 2 ** (3 / 8))


def test_names_and_labels_are_never_code(ward, tmp_path):
    name = f"{{open({str(tmp_path / 'ran')!r}, 'w')}} + `x0`"
    rows = ward[0].rename(columns={"admission": name, "severity": "C(1/0)"})
    terms = design(surgical, rows.replace({"urgent": "1/0 ~ ]"}), [name, "C(1/0)"]).terms
    assert list(terms.index) == [f"{name} = 1/0 ~ ]", "C(1/0)"]
    assert not list(tmp_path.iterdir())


def noted(frame, adjust):
    data = surgical.load(frame, adjust=adjust)
    surgical.RECIPE._model(data, None)
    return " ".join(data.attrs["notes"])


def test_what_says_nothing_is_noted(ward):
    data = ward[0].assign(twice=2 * ward[0].severity + 1, same="x")
    assert "Left 'twice', 'same' out of the model" in noted(data, ["severity", "twice", "same"])
    rare = data.assign(admission=data.admission.mask((data.index < 20) & (data.died == 0), "day"))
    assert "Only one group has 'admission = day'" in noted(rare, "admission")
    assert "All the outcomes are the same for 'admission = day'" in noted(rare, "admission")


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda d: d.died * 5 + d.severity / 9, "column 'x' tells every outcome exactly"),
        (lambda d: np.where(d.hospital == 7, "teaching", "general"), "no other group is like '7'"),
        (lambda d: d.hospital.map("h{}".format), "too few groups to tell their own effects"),
        (lambda d: d.index.map("p{}".format), "has 5,000 categories, and the limit is 200"),
        (lambda d: 3, "every row is the same in 'x'"),
    ],
)
def test_covariates_with_no_answer_are_refused(ward, column, message):
    with pytest.raises(InputError, match=message):
        surgical.fit(ward[0].assign(x=column), adjust="x", group="hospital")


def test_other_requests_with_no_answer_are_refused(pupils):
    with pytest.raises(InputError, match="leave no variation within the groups"):
        schools.fit(pupils.assign(x=2 * pupils.score), adjust="x")
    with pytest.raises(InputError, match="has weak priors, and the hamiltonian or nuts sampler"):
        schools.fit(pupils, adjust="intake", priors="lecture")
    with pytest.raises(InputError, match="no exact answer"):
        schools.exact(pupils, adjust="intake")


@pytest.mark.parametrize("recipe", [surgical, pumps])
def test_many_rows_in_cells_have_the_likelihood_of_the_rows(recipe):
    """The two differ by a constant over the posterior, for which a normal about the mode stands."""
    rng = np.random.default_rng(0)
    table = simulated(recipe.RECIPE.name, 70_000, 8, 30, rng)
    table["x0"] = (table.index < 60) * 1.0  # a rare category
    table.loc[0, "x1"] = 25
    rows = design(recipe, table, [f"x{k}" for k in range(8)])
    cells, (rate, slopes, _) = condensed(rows), fit_within(rows)
    assert len(cells.size) < 1000
    link, whole = rows.family.support.link, np.hstack([np.eye(30)[rows.group], rows.x])
    mode = np.r_[rows.means((link(rate) - rows.x @ slopes)[:, None], rows.size)[:, 0], slopes]
    information = whole.T @ (whole * (rows.size * rows.family.variance(rate))[:, None])
    points = rng.multivariate_normal(mode, np.linalg.inv(information), 50).T

    def log_likelihood(data, offset=0):
        predictor = points[data.group] + data.x @ points[30:] + offset
        mean = np.exp(predictor) if recipe is pumps else np.logaddexp(0, predictor)
        return data.outcome @ predictor - data.size @ mean

    offset, x, y = cells.remainder
    gaps = log_likelihood(cells, offset[:, None]) - log_likelihood(rows)
    assert np.std(gaps - ((y[:, None] - x @ points[30:]) ** 2).sum(0) / 2) < 0.05
    assert np.std(gaps) > 1
