"""The key that the practice marketplace asks for, and that its clients send."""

# Not a secret: it opens only play money. Checking it shows that a client sends its credentials.
CREDENTIAL = "practice"
