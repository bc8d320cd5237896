"""Encoding models: predict brain responses from a model's features, and score the predictions."""
