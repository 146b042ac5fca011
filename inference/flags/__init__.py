"""The checks that raise flags on reviews and papers. What chairs do about them is in `desk.attention`."""
