"""What Label Studio writes: labeling configs, tasks, results and export files."""
