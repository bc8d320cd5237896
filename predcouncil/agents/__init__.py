"""The computation behind each actor, as plain Python that never imports Ray."""
