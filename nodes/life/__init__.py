"""The nodes of the life graph: DRIVE, ACTIVITY and MOVEMENT."""
