"""DataFrames, with pandas imported only when one is asked for: that takes longer than a small run."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def frame(table: Any) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(table)
