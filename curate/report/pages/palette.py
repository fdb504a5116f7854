"""One meaning for each colour, on every page. page.css gives each its light and its dark value."""

PAPER = "var(--paper)"
INK = "var(--ink)"
MUTED = "var(--muted)"
# Text that rests on weak counts.
FAINT = "var(--faint)"
GRID = "var(--grid)"
EDGE = "var(--edge)"

BEFORE = "var(--before)"
AFTER = INK
# What chance alone would do.
NOISE = "var(--noise)"

# More stereotyped, and less.
UP = "var(--up)"
DOWN = "var(--down)"

# An amount, with no good or bad end.
AMOUNT = "var(--amount)"

# For series that are merely different from each other.
SERIES = [DOWN, "var(--amber)", AMOUNT, "var(--pink)", "var(--sky)", UP]

# For heat maps, on which INK labels stay readable.
DIVERGING = [[0, "var(--down-heat)"], [0.5, "var(--shade)"], [1, "var(--up-heat)"]]
SEQUENTIAL = [[0, "var(--shade)"], [1, "var(--amount-heat)"]]
