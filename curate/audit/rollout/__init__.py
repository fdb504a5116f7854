"""Attention rollout (Abnar and Zuidema 2020), and how far it moved between two models."""
