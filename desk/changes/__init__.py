"""What has changed in a venue, and the answers that reviewers still owe."""
