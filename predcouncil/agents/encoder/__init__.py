"""The encoder: from scans and word times to how well a model's features predict each target."""
