"""Turns a paper's file into numbered passages and figure crops."""
