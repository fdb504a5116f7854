"""Repairs to a model, not to its data: LM-Steer, head pruning and ATLAS."""
