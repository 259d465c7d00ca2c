"""When a fit counts as exact. Each limit is a share of the target's spread, unless it says not."""

# The RMSE at which SISSO adds no more terms. Its subset search works on squares, and so resolves
# only half of float64's digits.
EXACT_TERMS = 1e-6
# The RMSE at which a hierarchy adds no more stages.
EXACT_STAGE = 1e-10
# The share of the variance at which breeding, which runs in float32, only shortens its formula.
EXACT_BRED = 1e-10
# The RMSE below which bred formulas, polished in float64, are all equally good.
EXACT_POLISHED = 1e-9
# The share of the target's size below which an offset is rounding, and is not shown.
ZERO_OFFSET = 1e-13
