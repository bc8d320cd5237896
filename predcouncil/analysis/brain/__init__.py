"""The statistics of a brain sweep."""
