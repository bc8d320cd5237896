"""Text about the pretrained pipelines, which the reports of the central hub's experiments share."""

from predcouncil.report.imlepp.outcome import TrialResults

SHARED_MODELS_NOTE = (
    "All seeds start from one trained vision model and one trained language model. Each seed has its own"
    " videos and its own central hub."
)


def cautions(results: TrialResults) -> list[str]:
    if results.trials["pretraining"][0]["novels"]:
        return []
    return ["With no novels in --data, the language model was trained only on the narrator's few sentences."]
