"""Re-exports the clocks, which are defined in `kaiverse.base.clock`."""

from kaiverse.base.clock import Clock, SimulatedClock, WallClock

__all__ = ["Clock", "SimulatedClock", "WallClock"]
