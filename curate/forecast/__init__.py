"""`curate forecast`: how a run's edits will move a model, from gradients and with no training."""
