"""What Loftis et al., J. Phys. Chem. A 125, 435 (2021) print, in the data's column names."""

from typing import NamedTuple

import pandas as pd


def _printed(**scores):
    return pd.DataFrame(scores, ["GP1", "GP2", "MLP", "forest", "Slack"])


# Tables 3 to 7, by the rows that are tested.
SCORES = {
    "folds": _printed(
        test_rmse=[15.914, 16.184, 11.816, 5.98, 16.349],
        test_r2=[0.368, 0.346, 0.651, 0.911, -1.206],
    ),
    "bottom": _printed(
        train_rmse=[21.458, 19.759, 18.792, 20.680, 20.697],
        test_rmse=[5.089, 5.558, 4.166, 6.327, 4.727],
        train_r2=[-0.059, 0.102, 0.188, 0.016, 0.053],
        test_r2=[-38.381, -45.97, -45.97, -59.871, -32.971],
    ),
    "middle": _printed(
        train_rmse=[20.293, 18.398, 17.332, 20.941, 19.392],
        test_rmse=[4.788, 5.825, 4.992, 5.457, 14.029],
        train_r2=[0.159, 0.309, 0.387, 0.105, 0.036],
        test_r2=[-6.718, -10.424, -7.391, -9.027, -65.266],
    ),
    "top": _printed(
        train_rmse=[5.534, 4.729, 3.113, 4.070, 19.451],
        test_rmse=[45.257, 44.038, 43.979, 45.640, 37.999],
        train_r2=[0.196, 0.413, 0.745, 0.565, 0.083],
        test_r2=[-1.98, -1.821, -1.814, -2.030, -1.101],
    ),
    "ends": _printed(
        train_rmse=[8.396, 7.206, 5.423, 6.623, 18.808],
        test_rmse=[42.99, 40.869, 40.922, 42.839, 36.101],
        train_r2=[-0.01, 0.256, 0.579, 0.372, 0.124],
        test_r2=[-0.353, -0.223, -0.226, -0.334, 0.046],
    ),
}


class Formula(NamedTuple):
    """A printed formula, and the names in it that may stand for another column."""

    text: str
    renamed: dict[str, str]


# But for the printed "p", read as ρ or as np, each new name is the column ten places to the right
# of the old one.
FORMULAS = {
    ("folds", "GP1"): Formula("G/(H*np)", {"H": "γe"}),
    ("folds", "GP2"): Formula("V^(1/6)*n*sqrt(n)/cos(cos(E))^(1/12)", {"n": "vL"}),
    ("bottom", "GP1"): Formula("M*n/np", {"M": "ρ", "n": "vL"}),
    ("bottom", "GP2"): Formula(
        "log_abs(cbrt(B*cos(log_abs(ρ)))*log_abs(log_abs(sqrt(G))^3))^3", {"ρ": "np", "G": "Θe"}
    ),
    ("middle", "GP1"): Formula("0.31*B/np", {}),
    ("middle", "GP2"): Formula("sqrt(B)*np^(1/9)*cos(cos(sin(cos(V))))*cos(1/tan(exp(n))^3)^2", {}),
    ("top", "GP1"): Formula("0.68*M*n/np", {"M": "ρ", "n": "vL"}),
    ("top", "GP2"): Formula(
        "4*log(n)^2*cbrt(B*n*cos(15.49/n)^2)*(B/sin(M)^2)^(1/9)", {"M": "ρ", "n": "vL", "B": "va"}
    ),
    ("ends", "GP1"): Formula("G/(8.36*B)", {"G": "Θe", "B": "va"}),
    ("ends", "GP2"): Formula("sqrt(E*cos(log_abs(cos(log_abs(cos(np))))^2))", {}),
}

# Table 8: each formula with its MAE and R² on all rows. As printed, Eq. 13 takes the root of a
# negative number where n is 2, so its magnitude is taken here.
APPENDIX = {
    "Eq. 8": (Formula("3.55*sqrt(B/(np^2*sqrt(H)))", {"H": "γe"}), 9.461, 0.135),
    "Eq. 9": (Formula("B/(H*np^2)", {"H": "γe"}), 9.373, 0.215),
    "Eq. 10": (Formula("E*v/np", {}), 9.360, 0.175),
    "Eq. 11": (Formula("B/np^2", {}), 8.916, 0.234),
    "Eq. 12": (Formula("G^(2/3)*log(2.6)/(log(np)*H^(1/9))", {"H": "γe"}), 9.303, 0.210),
    "Eq. 13": (
        Formula("(B^3*exp(1/H)*sqrt(abs(log(0.45*n)))/H)^(1/6)", {"H": "γe", "n": "vL"}),
        9.927,
        0.091,
    ),
    "Slack": (Formula("kappa_Slack", {}), 10.62, 0.078),
}

# Eq. 3, which it evolved from Slack's column, and that formula's R².
REDISCOVERED, REDISCOVERED_R2 = "Θe^2*cbrt(n*M^2*Θe*γe*Θe^(2/9))/(n*T^(7/3))", 0.946
