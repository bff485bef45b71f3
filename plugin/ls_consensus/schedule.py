"""When a project is synced: at an interval such as `15m`, by a cron line, or `off`."""

import re
from datetime import datetime

from cronsim import CronSim, CronSimError

from ls_consensus.errors import SettingError

OFF = "off"
_INTERVAL = re.compile(r"(?:every\s+)?(\d{1,6})\s*(s|sec|second|m|min|minute|h|hour|d|day)s?", re.IGNORECASE)
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_SHORTEST_SECONDS = 10
_CRON_FIELDS = 5
_FORMS = 'Give an interval such as 15m, 2h or 1d, a cron line such as "0 6 * * 1-5", or off.'


def next_time(schedule: str, after: float) -> float | None:
    """When the first run after this time is due, in seconds since the epoch. Cron lines are in local time."""
    schedule = schedule.strip()
    if schedule.lower() == OFF:
        return None
    if interval := _INTERVAL.fullmatch(schedule):
        seconds = int(interval[1]) * _UNIT_SECONDS[interval[2][0].lower()]
        if seconds < _SHORTEST_SECONDS:
            raise SettingError(f"The schedule {schedule!r} is too short. Give {_SHORTEST_SECONDS}s or more.")
        return after + seconds
    if len(schedule.split()) != _CRON_FIELDS:
        raise SettingError(f"The schedule cannot be {schedule!r}. {_FORMS}")
    try:
        # In the hour that the clocks repeat, the next local time can lie in the past.
        times = (time.timestamp() for time in CronSim(schedule, datetime.fromtimestamp(after)))
        return next(time for time in times if time > after)
    except (CronSimError, StopIteration) as error:
        raise SettingError(
            f"The schedule cannot be {schedule!r} ({str(error).lower() or 'it never comes'}). {_FORMS}"
        ) from None
