"""The reader's advice to a review's own writer. It rewrites nothing and gives no mark."""
