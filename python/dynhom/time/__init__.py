"""From users' times to ticks (Clock), from ticks to steps (StepRule), and on to rows (Timeline)."""

from dynhom.time.clock import Clock
from dynhom.time.rule import MAX_STEPS, StepRule, Timeline

__all__ = ["MAX_STEPS", "Clock", "StepRule", "Timeline"]
