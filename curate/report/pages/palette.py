"""One meaning for each colour, on every page. The hues are Okabe and Ito's, for colour-blind readers."""

INK = "#1c2430"
MUTED = "#5d6878"
# Text that rests on weak counts.
FAINT = "#737d8d"
GRID = "#e6e9ee"

BEFORE = "#8b95a3"
AFTER = INK
# What chance alone would do.
NOISE = "#dfe3e9"

# More stereotyped, and less.
UP = "#d55e00"
DOWN = "#0072b2"
DIVERGING = [[0, "#4f9fd0"], [0.5, "#f7f8fa"], [1, "#ea8a45"]]

# An amount, with no good or bad end. Both scales stay light enough for INK labels.
AMOUNT = "#009e73"
SEQUENTIAL = [[0, "#f4faf8"], [1, "#3fb795"]]

# For series that are merely different from each other.
SERIES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
