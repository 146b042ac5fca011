"""One page for a paper: its reviews and findings, its rank, notes, the recommendation and the decision."""
