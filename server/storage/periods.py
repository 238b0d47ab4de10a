"""Days and the periods of leaderboards, all in UTC."""

import time

DAY_SECONDS = 86_400
# The names of one kind of period sort by time.
PERIODS = {"all": "all", "week": "week %G-%V", "day": "day %Y-%m-%d"}


def day_of(at: float) -> int:
    return int(at // DAY_SECONDS)


def period_of(kind: str, at: float) -> str:
    return time.strftime(PERIODS[kind], time.gmtime(at))
