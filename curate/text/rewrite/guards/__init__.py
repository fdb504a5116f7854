"""Why a sentence is unfit for a swap: it would deny a wrong, aim abuse at another group, or make nonsense."""
