"""What each role does, as plain Python that never imports Ray."""
