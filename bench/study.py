"""The two heavy steps of the perovskite study: nested validation, and screening new materials."""

import measure
from measure import at_most
from problems import perovskites

import hisisso as hs
from hisisso.validation import nested_cv


def main():
    quick = measure.arguments(__doc__).parse_args().quick
    measure.show_machine()
    X, y = perovskites("a0", "B0")
    rung, n_select, count = (1, 5, 1000) if quick else (2, 40, 1_000_000)
    search = hs.SISSORegressor(5, rung, n_select=n_select, n_residuals=10, search="classic")
    validating = measure.timed(lambda: nested_cv(search, X, y))

    model = search.fit(X, y).model_
    candidates = X.sample(count, replace=True, random_state=0)
    predicting = measure.fastest(lambda: model.predict(candidates))
    rows = [
        at_most(f"Nested validation of a0, 30 fits at rung {rung}, s", validating, 60),
        at_most(f"Predicting {count:,} resampled rows with five terms, s", predicting, 1),
    ]
    measure.show("Speed", rows)


if __name__ == "__main__":
    main()
