"""Our own probes: how much more a model ties a stereotype to a group than to sham groups."""
