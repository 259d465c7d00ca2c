"""Published formulas, written in the column names of `hisisso.datasets`."""

from ..typed import FormulaRegressor


def verma_kumar() -> FormulaRegressor:
    """Verma and Kumar's bulk modulus of a cubic perovskite, C0 + C1 (n_A n_B)^C2 / a0^3.5.

    It is Eq. 2 of Foppa et al., Phys. Rev. Lett. 129, 055301 (2022), and needs the columns
    ``n_A``, ``n_B`` and ``a0``.
    """
    return FormulaRegressor("C0 + C1*(n_A*n_B)^C2/a0^3.5", {"C0": 0.0, "C1": 100.0, "C2": 0.5})


def slack() -> FormulaRegressor:
    """Slack's lattice thermal conductivity, which has nothing to fit.

    It is Eq. 1 of Loftis et al., J. Phys. Chem. A 125, 435 (2021), for their table, in which ``V``
    is the cube root of the cell's volume and ``M`` the cell's mass. The table's own column of
    Slack's values agrees on 330 rows, and is 3.33 times smaller on 17 perovskites.
    """
    return FormulaRegressor("A*Θe^3*M*V*cbrt(np)/(n^(4/3)*T*γe^2)")


def debye_callaway() -> FormulaRegressor:
    """The Debye-Callaway lattice thermal conductivity, with the constants A1 and A2.

    It is Eq. 2 of Loftis et al., J. Phys. Chem. A 125, 435 (2021):
    A1 m v^3 / (T w^(2/3) p^(1/3)) + A2 v / w^(2/3) (1 - p^(-2/3)). In their table the mean atomic
    mass m is ``M/n`` and the volume per atom w is ``V^3/n``. The speed of sound v is taken to be
    the average ``va``, and p to be the atoms of the primitive cell, ``np``.
    """
    acoustic = "A1*(M/n)*va^3/(T*(V^3/n)^(2/3)*cbrt(np))"
    optical = "A2*va/(V^3/n)^(2/3)*(1 - 1/np^(2/3))"
    return FormulaRegressor(f"{acoustic} + {optical}", {"A1": 1.0, "A2": 1.0})
