"""The blocks of tokens that each arm trains on."""
