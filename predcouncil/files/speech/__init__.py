"""Readers of speech clips, their alignments and listeners' answers."""
