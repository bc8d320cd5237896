"""IM-LEPP's vision: object and scene pipelines under a vision hub, and the generated videos they watch."""
