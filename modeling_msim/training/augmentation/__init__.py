"""Data augmentation. Each module defines its hyperparameters in a dataclass that `Recipe` inherits from."""

from typing import Annotated

from pydantic import Field

Fraction = Annotated[float, Field(ge=0, le=1)]
