"""Terse changes to the query before, each with how often it is tried."""

from sqlparley.training.data.generation.follow_ups.filtering import FILTERING
from sqlparley.training.data.generation.follow_ups.grouping import GROUPING
from sqlparley.training.data.generation.follow_ups.showing import SHOWING
from sqlparley.training.data.generation.follow_ups.turning import TURNING

FOLLOW_UPS = FILTERING | GROUPING | SHOWING | TURNING
