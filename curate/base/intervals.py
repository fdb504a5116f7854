"""95% intervals."""

import math

Z95 = 1.959963984540054


def wilson(successes: float, trials: float) -> tuple[float, float] | None:
    """Wilson's interval for a share, or None with no trials."""
    if trials <= 0:
        return None
    share = successes / trials
    centre = share + Z95**2 / (2 * trials)
    margin = Z95 * math.sqrt(share * (1 - share) / trials + Z95**2 / (4 * trials**2))
    scale = 1 + Z95**2 / trials
    return max(0.0, (centre - margin) / scale), min(1.0, (centre + margin) / scale)
