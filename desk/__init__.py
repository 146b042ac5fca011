"""What chairs do with the results: the attention report, decisions, exports, and the venue itself."""
