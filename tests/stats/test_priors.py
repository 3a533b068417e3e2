import numpy as np

from tests.support.traffic import clicks, on, panel_of
from tests.tools.refit_priors import main, refit
from tracker.stats.model import priors


def test_a_refit_learns_whether_the_last_days_foretell_the_next():
    rng = np.random.default_rng(0)
    steady = panel_of(rng.poisson(100, (30, 400)))
    wandering = panel_of(rng.poisson(2000 * np.exp(rng.normal(0, 0.04, (30, 400)).cumsum(axis=1))))

    noise, walks = (refit([panel], draws=3, rounds=4, seed=1)["MOVE"] for panel in (steady, wandering))

    assert noise["last_3_days"] < 0.1 < 0.3 < walks["last_3_days"]


def test_the_script_reads_csv_files_prints_every_prior_and_changes_none(tmp_path, capsys):
    rows = (f"{on(day)},/p{page},{value}" for (page, day), value in np.ndenumerate(clicks(pages=10).values))
    (tmp_path / "site.csv").write_text("\n".join(["date,page,clicks", *rows]))
    before = dict(priors.MOVE)

    main([str(tmp_path / "site.csv"), "--draws", "1", "--rounds", "1"])

    assert {*priors.MOVE, *priors.SCALE, *priors.SEASON} < set(capsys.readouterr().out.split())
    assert before == priors.MOVE
