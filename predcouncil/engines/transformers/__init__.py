"""Hugging Face transformers, on CUDA, Apple silicon or a CPU."""
