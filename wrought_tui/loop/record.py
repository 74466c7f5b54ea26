"""Record is the base class of everything that is stored in a file."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with these fields changed. A name that is no field raises TypeError."""
        if unknown := changes.keys() - vars(self).keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(sorted(unknown))}")
        return self.model_copy(update=changes)


class LazyRecord(Record):
    """Its schema is built at first use, so that a stop never pays for it."""

    model_config = ConfigDict(defer_build=True)


def stored_as(key: str, default: Any) -> Any:
    """Declare a field that files know by another name."""
    return Field(default=default, validation_alias=key, serialization_alias=key)
