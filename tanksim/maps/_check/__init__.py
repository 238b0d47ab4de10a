"""`tanksim map check`: where a tank can drive, the report, and its picture."""
