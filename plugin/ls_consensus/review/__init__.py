"""What reviewers see. Each run leaves a snapshot, from which the pages are drawn."""
