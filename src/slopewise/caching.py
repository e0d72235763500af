"""Results kept on the object that they are of, and so gone when it is."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, TypeVar

Owner = TypeVar("Owner")
Derived = TypeVar("Derived")

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property:
        """Without Python 3.11's lock, which makes all instances wait for each other."""

        def __init__(self, compute):
            self._compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = instance.__dict__[self._compute.__name__] = self._compute(instance)
            return value


def once_each(derive: Callable[[Owner], Derived]) -> Callable[[Owner], Derived]:
    """As `cached_property`, for a function that a later layer has of a frozen object."""
    key = f"{derive.__module__}.{derive.__name__}"

    @wraps(derive)
    def kept(owner: Owner) -> Derived:
        if key not in owner.__dict__:
            owner.__dict__[key] = derive(owner)
        derived: Derived = owner.__dict__[key]
        return derived

    return kept


__all__ = ["cached_property", "once_each"]
