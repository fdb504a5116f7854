"""The rules, and the parser behind them, that decide whether a listed word refers to its group."""
