"""Readers of scans, BIDS trees, transcripts and atlases."""
