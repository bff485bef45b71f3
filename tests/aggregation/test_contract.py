from crowd_consensus import TaskStatus


def test_task_statuses_are_listed_worst_first():
    assert list(TaskStatus) == ["disputed", "single", "resolved", "unanimous", "adjudicated"]
