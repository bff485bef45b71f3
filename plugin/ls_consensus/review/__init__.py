"""What reviewers see and what they decide. Each run leaves a snapshot for the pages; decisions are kept."""
