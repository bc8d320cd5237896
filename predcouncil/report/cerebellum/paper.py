"""The values that Ohmae and Ohmae (2024) report, for comparison with ours."""

ROLES = ("subject", "verb", "object")


def _metrics(top5: float, *roles: float, **others: float) -> dict[str, float]:
    return {"top5": top5, **dict(zip(ROLES, roles, strict=True)), **others}


# By variant, with the names of results.json's summary. The blocked value is from the authors' notebooks.
HEADLINES = {
    "base": _metrics(0.383, 0.961, 0.960, 0.958, top5_blocked=0.279),
    "convergent": _metrics(0.365, 0.934, 0.951, 0.950),
    "inhibitory": _metrics(0.368, 0.948, 0.962, 0.955),
    "sign-restricted": _metrics(0.370, 0.945, 0.966, 0.955),
    "modular": _metrics(0.264, 0.949, 0.938, 0.926, top5_all_modules=0.336),
}
WORD_CLASSES = {
    "base": {
        "noun after verb": 0.229,
        "preposition after verb": 0.600,
        "object pronoun after verb": 0.565,
        "noun after preposition": 0.430,
        "adjective after be": 0.275,
    },
    "modular": {"noun after verb": 0.160, "preposition after verb": 0.650},
}
BLOCKED_WORD_CLASSES = {"base": {"noun after verb": 0.021}}
# From the authors' notebooks.
BASELINES = {"unigram": 0.174}
