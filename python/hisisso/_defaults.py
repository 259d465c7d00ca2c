"""The defaults that both the estimators and the command's help state. This imports nothing."""

DIMENSION, RUNG, N_RESIDUALS = 3, 2, 10
STAGE_DIMENSION, STAGE_RUNG = 5, 1
# The set of Foppa et al.
SISSO_OPERATORS = "add sub mul div abs_diff inv square cube sqrt cbrt exp neg_exp log"
FOLDS = 5
MAX_HOURS = 72.0
EFFORT, AUTO_SIZE = 1.0, 50
COVERAGE = 0.9
CLASS_DIMENSION = 4
