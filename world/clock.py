"""The manuals of earlier releases import the clocks from here. They are in `kaiverse.base.clock`."""

from kaiverse.base.clock import Clock, SimulatedClock, WallClock

__all__ = ["Clock", "SimulatedClock", "WallClock"]
