"""The coordinator, and the Ray actor that hosts a role."""
