"""What is known of the tasks themselves: their text and their vectors."""

from crowd_consensus.classification.features.reading import ReusableFeatures, read_features
from crowd_consensus.classification.features.task_features import TaskFeatures

__all__ = ["ReusableFeatures", "TaskFeatures", "read_features"]
