"""The rules. A new one is a file here with a `RULE`, and its line in this table."""

from importlib import import_module

from slopewise.checks.search.rule import Rule

# Findings are shown from the lowest number up: the one that changes a reader's mind most first.
# The one refit mends them in the order written.
_FILES = {
    "no_intercept": 15,
    "curve": 40,
    "outlier": 30,
    "uneven_spread": 100,
    "long_tail": 105,
    "pattern": 50,
    "dependence": 90,
    "season": 45,
    "clustering": 85,
    "left_out": 60,
    "exact_fit": 10,
    "temperature_scale": 15,
    "leverage": 20,
    "overfit": 70,
    "collinearity": 80,
    "sign_flip": 110,
    "idle_feature": 120,
    "far_intercept": 130,
    "wrong_tool": 52,
    "pile": 54,
    "lost_rows": 56,
    "missing_code": 5,
    "error_bars": 65,
}
_RANKED = [(import_module(f"{__name__}.{name}").RULE, rank) for name, rank in _FILES.items()]
RULES: dict[str, Rule] = {rule.kind: rule for rule, _ in _RANKED}
RANKS: dict[str, int] = {rule.kind: rank for rule, rank in _RANKED}


def rule_for(kind: str) -> Rule:
    """Findings about predictions and adopted models have no rule, and get the defaults."""
    return RULES.get(kind) or Rule(kind)
